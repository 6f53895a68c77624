"""Generated head motion, for what the real traces lack: tilts, and look-alikes of gestures."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from headwise.arrays import Array

FINE_HZ = 60
NOD, SHAKE, TILT = range(3)  # also their axes


class Motion(NamedTuple):
    turns: Array
    """(n, 3) degrees at FINE_HZ."""
    plausible: Array
    """(n, 4): how well no gesture, a nod, a shake and a tilt each agree with what is known."""


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def labelled(length: int, gesture: int | None = None, first: int = 0, last: int = 0) -> Array:
    """No gesture, but for one between two samples, whose edges may go either way."""
    plausible = np.zeros((length, 4), np.float32)
    plausible[:, 0] = 1
    if gesture is not None:
        plausible[max(first - FINE_HZ // 10, 0) : last + FINE_HZ // 10, 1 + gesture] = 1
        plausible[first + FINE_HZ // 15 : max(last - FINE_HZ // 15, 0), 0] = 0
        # Until its end or a second cycle is in view, a slow gesture may yet prove to be a look
        # around, so the network loses little by waiting.
        early = slice(first, max(min(last - int(0.7 * FINE_HZ), first + int(1.5 * FINE_HZ)), 0))
        plausible[early, 0] = np.maximum(plausible[early, 0], 0.75)
    return plausible


def _path(levels: Array, moves_s: Array, rests_s: Array, rng: Generator) -> Array:
    """From zero to each level in turn, with a rest after each."""
    knots = np.concatenate(([0], np.column_stack((moves_s, rests_s + 1e-6)).ravel().cumsum()))
    counts = np.repeat(np.arange(len(levels) + 1), 2)[1:]
    progress = np.interp(np.arange(0, knots[-1] + 1 / FINE_HZ, 1 / FINE_HZ), knots, counts)
    part = progress % 1
    progress += 0.5 - 0.5 * np.cos(np.pi * part ** rng.uniform(0.8, 1.25)) - part
    return np.interp(progress, np.arange(len(levels) + 1), np.concatenate(([0], levels)))


def _about(axis: int, angle: Array, rng: Generator) -> Array:
    """No neck turns about one axis alone."""
    return np.outer(angle, np.where(np.arange(3) == axis, 1, rng.normal(0, 0.15, 3)))


def gesture(rng: Generator, kind: int) -> Motion:
    """Uneven, fading strokes, about the rest pose or to one side of it."""
    hertz = log_uniform(rng, 0.4, 0.7 if rng.random() < 0.12 else 4.0 if kind != TILT else 3.3)
    once = kind != SHAKE and rng.random() < 0.3 and (0.3 if kind == TILT else 0.7) < hertz < 3
    size = max(log_uniform(rng, 8, 36) / hertz, 11 if once else 5.5)  # slow ones are wide
    count = 1 if once else rng.integers(3, 10) if hertz > 0.7 else rng.integers(4, 7)
    levels = (-1.0) ** np.arange(count) / 2 + (0.5 if once or rng.random() < 0.4 else 0)
    levels *= rng.uniform(0.85, 1.02) ** np.arange(count) * rng.uniform(0.85, 1.15, count)
    levels = np.append(levels, rng.normal(0, 0.1)) * size * rng.choice((-1, 1))
    moves_s = rng.uniform(0.8, 1.2, count + 1) / (2 * hertz)
    if rng.random() < 0.5 and not once:
        moves_s[[0, -1]] *= 0.6
    rests_s = np.zeros(count + 1)
    if once and kind == TILT:
        rests_s[0] = rng.uniform(0, 0.6) * rng.integers(2)
    turns = _about(kind, _path(levels, moves_s, rests_s, rng), rng)
    motion = Motion(turns, labelled(len(turns), kind, 0, len(turns)))
    return with_posture(motion, kind, size, rng) if not once and rng.random() < 0.3 else motion


def flutter(rng: Generator, kind: int) -> Motion:
    """A gesture made in passing: a wide first stroke, then small quick ones that die away."""
    count, hertz = rng.integers(4, 9), rng.uniform(1.8, 4.0)
    strokes = (-1.0) ** np.arange(count) * rng.uniform(0.7, 1.3, count) * rng.choice((-1, 1))
    strokes *= log_uniform(rng, 4, 13) * rng.uniform(0.8, 1.0) ** np.arange(count)
    moves_s = rng.uniform(0.8, 1.2, count) / (2 * hertz)
    wider = np.array((log_uniform(rng, 0.6, 3), log_uniform(rng, 0.6, 3)))
    strokes[[0, -1]] *= wider
    moves_s[[0, -1]] *= np.sqrt(wider)
    turns = _about(kind, _path(strokes.cumsum(), moves_s, np.zeros(count), rng), rng)
    motion = Motion(turns, labelled(len(turns), kind, 0, len(turns)))
    return with_posture(motion, kind, 10, rng) if rng.random() < 0.5 else motion


def with_posture(motion: Motion, kind: int, size: float, rng: Generator) -> Motion:
    """People turn, or lift their chin and lower it again, while they nod or shake."""
    lead, tail = rng.integers(0, FINE_HZ // 2, 2)
    turns = np.pad(motion.turns, ((lead, tail), (0, 0)), "edge")
    plausible = np.concatenate((labelled(lead), motion.plausible, labelled(tail)))
    phase = np.linspace(0, np.pi * rng.integers(1, 3), len(turns))
    shape = (0.5 - 0.5 * np.cos(phase)) ** rng.uniform(0.6, 1.2)
    reach = rng.normal(0, min(1.5 * size, 14), 3) * (1, 1, 0.5)
    reach[kind] *= 0.4
    return Motion(turns + np.outer(shape, reach), plausible)


def look(rng: Generator) -> Motion:
    """A turn, a glance and back, or a look around: wide movements that are no gesture."""
    axis = rng.choice(3, p=(0.45, 0.4, 0.15))
    size, style = (
        log_uniform(rng, 6, 60 if axis != TILT else 35),
        rng.choice(4, p=(0.15, 0.3, 0.4, 0.15)),
    )
    moves_s, rests_s = rng.uniform(0.25, 1.3, 4), rng.uniform(0.5, 1.5, 4)
    if style == 0:
        levels = np.array([1.0])
    elif style == 1:  # only aside can a glance be brief: up or down, that is a nod
        levels = np.array([1, rng.normal(0, 0.15)])
        rests_s[0] = rng.uniform((0.8, 0, 1.5)[axis], 2.2)
    elif style == 2:  # one way, then as far the other way
        size = max(size, 18)
        levels = np.array([1, -rng.uniform(0.6, 1.5), rng.uniform(-0.2, 1.3)])
        moves_s = abs(np.diff(levels, prepend=0)) ** 0.6 * rng.uniform(0.6, 1.3)
        rests_s[:2] = max(rng.uniform(-0.5, 0.6), 0), rng.uniform(0.25, 1.0)
    else:
        levels = rng.uniform(-1, 1, 4)
        rests_s += (0.3, 0, 1.0)[axis]
    levels = levels * size * rng.choice((-1, 1))
    rests_s[len(levels) - 1] = 0.4
    angle = _path(levels, moves_s[: len(levels)], rests_s[: len(levels)], rng)
    turns = _about(axis, angle, rng)
    if rng.random() < 0.3:  # on a slant
        turns[:, (axis + rng.integers(1, 3)) % 3] += angle * rng.normal(0, 0.5)
    return Motion(turns, labelled(len(turns)))


def sway(length: int, rng: Generator) -> Array:
    """Aimless movement about all three axes, with a deviation of one degree."""
    width = FINE_HZ * log_uniform(rng, 0.07, 0.4)
    white = rng.standard_normal((length, 3))
    return gaussian_filter1d(white, width, axis=0, mode="wrap", truncate=3) * np.sqrt(3.5 * width)


def fidget(rng: Generator) -> Motion:
    """Restless movement, or what a tracker makes of a working jaw and brows.

    Each expression shifts the angles by some degrees until the next. Even when one is repeated,
    it jumps and holds, where a head, which has weight, swings.
    """
    length = int(rng.integers(2 * FINE_HZ, 5 * FINE_HZ))
    if (style := rng.random()) < 0.2:
        turns = sway(length, rng) * rng.uniform(0.5, 2.0)
    elif style < 0.6:
        beats = np.cumsum(rng.uniform(0.8, 1.2, 12) * FINE_HZ / rng.uniform(1.5, 5.5))
        held = np.searchsorted(beats[: rng.integers(4, 13)], np.arange(length)) % 2
        shift = _about(int(rng.integers(3)), held * rng.uniform(2, 7) * rng.choice((-1, 1)), rng)
        turns = gaussian_filter1d(shift, rng.uniform(0.6, 1.5), axis=0)
    else:
        changes = rng.random(length) < rng.uniform(2, 7) / FINE_HZ
        shifts = rng.standard_normal((length + 1, 3)) @ (np.eye(3) + rng.normal(0, 0.4, (3, 3)))
        shifts *= log_uniform(rng, 0.8, 3.0) * rng.uniform(0.6, 1.3, 3)
        turns = gaussian_filter1d(shifts[changes.cumsum()], rng.uniform(1.5, 4), axis=0)
    return Motion(turns, labelled(length))
