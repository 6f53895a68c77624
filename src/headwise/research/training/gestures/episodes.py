"""Training episodes: real and generated motion end to end, as a tracker would report it."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from headwise.analysis.gestures.model import KINDS, LONGEST_GAP_S
from headwise.analysis.gestures.signals import RATE_HZ, signals, turning
from headwise.analysis.series import unbroken, window_means
from headwise.arrays import Array
from headwise.research.training.gestures import motion
from headwise.research.training.gestures.motion import (
    FINE_HZ,
    NOD,
    SHAKE,
    TILT,
    Motion,
    labelled,
    log_uniform,
)
from headwise.research.training.gestures.traces import Trace

# How often each source's clips are drawn, by label, and each kind of generated motion.
_REAL_SHARES = {
    ("buhmap", "nod"): 5,
    ("buhmap", "shake"): 3,
    ("buhmap", "none"): 4,
    ("headset", "nod"): 4,
    ("headset", "none"): 5,
    ("headset", "unsure"): 3,
    ("krsl", "nod"): 1,
    ("krsl", "none"): 2,
    ("lse", "shake"): 9,
    ("lse", "none"): 14,
    ("trial_headwise", "unlabelled"): 4,
    ("trial_openface", "unlabelled"): 3,
}
_GESTURE_SHARE, _IN_SPEECH_SHARE, _LOOK_SHARE, _FIDGET_SHARE = 6, 3, 18, 14
_PASSING_SHARES = {NOD: 3, SHAKE: 7}
_OWN_TRACKER = "trial_headwise"
_SPEECH = (_OWN_TRACKER, "unlabelled")
_BUSY = (("lse", "none"), ("krsl", "none"), _SPEECH)
_UNMARKED = 0.3  # how plausible a gesture is where nobody looked for it
# Over this range of sigma, missing a gesture comes to cost nothing: such poses jump by themselves.
_UNSURE_DEG = (2.5, 5.5)
_LONGEST_PIECE = 5 * FINE_HZ
_FRAME_RATES = (8, 10, 10, 12, 15, 20, 24, 25, 30, 30, 30, 50, 60)


class Episodes:
    """Draws episodes from some people's traces."""

    def __init__(self, traces: list[Trace]) -> None:
        groups: dict[tuple[str, str], list[Motion]] = defaultdict(list)
        for trace in traces:
            if (key := (trace.source, trace.label)) in _REAL_SHARES:
                groups[key] += _motions(trace)
        busy = [(key, groups[key]) for key in _BUSY if key in groups]
        speech = groups[_SPEECH]
        makers: list[tuple[Callable[[Generator], Motion], float]] = [
            *((partial(_varied, key, group), _REAL_SHARES[key]) for key, group in groups.items()),
            *((partial(motion.gesture, kind=k), _GESTURE_SHARE) for k in (NOD, SHAKE, TILT)),
            *((partial(_in_passing, k, busy), share) for k, share in _PASSING_SHARES.items()),
            *((partial(_in_speech, k, speech), _IN_SPEECH_SHARE) for k in (NOD, SHAKE, TILT)),
            (motion.look, _LOOK_SHARE),
            (motion.fidget, _FIDGET_SHARE),
        ]
        self._makers = [maker for maker, share in makers for _ in range(int(share))]
        self._jitter = _jitter([trace for trace in traces if trace.source == _OWN_TRACKER])

    def draw(self, steps: int, past: int, future: int, rng: Generator) -> tuple[Array, Array]:
        """The network's input with its context, and the plausibility of each class at `steps`."""
        at = np.arange(past + steps + future) / RATE_HZ
        length = len(at) * FINE_HZ // RATE_HZ
        pieces, level, total = [], np.zeros(3), 0
        while total < length:
            turns, plausible = self._makers[rng.integers(len(self._makers))](rng)
            rest = int(rng.uniform(0.4, 1.6) * FINE_HZ)
            turns = np.concatenate((turns, turns[-1:].repeat(rest, axis=0))) - turns[0] + level
            pieces.append((turns, np.concatenate((plausible, labelled(rest)))))
            level, total = turns[-1], total + len(turns)
        first = rng.integers(total - length + 1)
        turns, plausible = (np.concatenate(p)[first:][:length] for p in zip(*pieces, strict=True))
        if rng.random() < 0.5:  # the track begins late and ends early
            seen = rng.uniform(0, 0.3) * at[-1], rng.uniform(0.8, 1) * at[-1]
        else:
            seen = 0, at[-1]
        targets = plausible[:: FINE_HZ // RATE_HZ].copy()
        targets[(at < seen[0]) | (at > seen[1])] = 1
        times, turns, sigma_deg = self.tracked(turns, *seen, rng)
        unsure = np.interp(np.interp(at, times, sigma_deg), _UNSURE_DEG, (0, 1))
        targets[:, 0] = np.maximum(targets[:, 0], unsure)
        return signals(times, turns, sigma_deg, at), targets[past : past + steps]

    def tracked(
        self, turns: Array, start_s: float, end_s: float, rng: Generator
    ) -> tuple[Array, Array, Array]:
        """Times, turns and sigma, from a tracker at some frame rate and some size of face."""
        turns = turns + motion.sway(len(turns), rng) * log_uniform(rng, 0.05, 1.0)
        times = np.arange(start_s, end_s, 1 / rng.choice(_FRAME_RATES))
        if rng.random() < 0.2:
            times = times[rng.random(len(times)) > 0.1]
        turns = window_means(np.arange(len(turns)) / FINE_HZ, turns, times, 1 / FINE_HZ)
        # Sigma joins a floor, which is a steady bias, with a part that may be all jitter.
        floor = rng.uniform(1.4, 2.3)
        doubt = log_uniform(rng, 1.5, 8) if rng.random() < 0.25 else rng.uniform(0, 1.2)
        doubts = doubt * np.exp(np.interp(times, np.linspace(0, end_s, 9), rng.normal(0, 0.3, 9)))
        first = rng.integers(len(self._jitter))
        jitter = self._jitter.take(np.arange(first, first + len(times)), axis=0, mode="wrap")
        wander = gaussian_filter1d(rng.standard_normal(turns.shape), rng.uniform(0.3, 2.5), axis=0)
        wander = wander @ (np.eye(3) + rng.normal(0, 0.3, (3, 3))) * rng.uniform(0.5, 1.2, 3)
        wander *= log_uniform(rng, 0.12, 0.5) * max(doubt / 1.2, 1) ** 0.6 / wander.std()
        turns += jitter * log_uniform(rng, 0.05, 0.6) + wander * doubts[:, None]
        if rng.random() < 0.3:  # a table of smoothed poses
            turns = window_means(times, turns, times, rng.uniform(0.03, 0.1))
        return times, turns, np.hypot(floor, doubts)


def _jitter(traces: list[Trace]) -> Array:
    """Our tracker's frame-to-frame noise, tails and all, scaled to a usual deviation of one."""
    parts = [
        np.diff(turning(trace.matrices[part]), 2, axis=0)
        for trace in traces
        for part in unbroken(trace.times, LONGEST_GAP_S)
    ]
    noise = np.concatenate(parts)
    return (noise / (1.48 * np.median(abs(noise)))).clip(-8, 8)


def _motions(trace: Trace) -> list[Motion]:
    """A clip's unbroken parts, with what its labels say of each moment."""
    motions = []
    for part in unbroken(trace.times, LONGEST_GAP_S):
        times = trace.times[part]
        if times[-1] - times[0] < 0.7:
            continue
        fine = np.arange(times[0], times[-1], 1 / FINE_HZ)
        turns = window_means(times, turning(trace.matrices[part]), fine, 1 / FINE_HZ)
        plausible = labelled(len(fine))
        spans = [(name, np.searchsorted(fine, (a, b))) for name, a, b in trace.spans]
        if trace.label in KINDS and not spans:  # it fills the clip: the middle of the movement
            moved = (np.diff(turns[:, KINDS.index(trace.label)]) ** 2).cumsum()
            spans = [(trace.label, np.searchsorted(moved / moved[-1], (0.01, 0.99)))]
        for name, (first, last) in spans:
            if name in KINDS:
                marked = labelled(len(fine), KINDS.index(name), first, last)
                plausible[:, 0] *= marked[:, 0]
                plausible[:, 1:] = np.maximum(plausible[:, 1:], marked[:, 1:])
            else:
                plausible[first:last] = 1
        for column, name in enumerate(KINDS, 1):
            if name not in trace.annotated:
                plausible[:, column] = np.maximum(plausible[:, column], _UNMARKED * plausible[:, 0])
        motions.append(Motion(turns, plausible))
    return motions


def _varied(key: tuple[str, str], motions: list[Motion], rng: Generator) -> Motion:
    """A real clip, mirrored, faster or slower, wider or narrower, and about slightly other axes."""
    turns, plausible = motions[rng.integers(len(motions))]
    if len(turns) > _LONGEST_PIECE:
        marked = np.flatnonzero(plausible[:, 0] == 0)
        middle = rng.choice(marked) if len(marked) else rng.integers(len(turns))
        first = np.clip(middle - _LONGEST_PIECE // 2, 0, len(turns) - _LONGEST_PIECE)
        turns, plausible = (part[first : first + _LONGEST_PIECE] for part in (turns, plausible))
    source, label = key
    places = np.arange(0, len(turns) - 1, log_uniform(rng, 0.8, 1.25))
    turns = np.column_stack([np.interp(places, np.arange(len(turns)), axis) for axis in turns.T])
    plausible = plausible[np.rint(places).astype(int)]
    mirror = rng.choice((-1, 1))
    turns = turns @ (np.eye(3) + rng.normal(0, 0.1, (3, 3))) * np.array((1, mirror, mirror))
    turns *= log_uniform(rng, 0.35 if source == "headset" else 0.7, 1.35)
    if source == "lse" and rng.random() < 0.5:  # a signer's pitch says little of a shake
        turns[:, NOD] *= -1
    if key == ("headset", "unsure") and rng.random() < 0.5:  # a look each way, now up and down
        turns = turns[:, (SHAKE, NOD, TILT)] * 0.7
    if source == "buhmap" and label in KINDS:
        kind, chance = KINDS.index(label), rng.random()
        if chance < 0.2:  # the same rhythm, as a tilt
            order = np.arange(3)
            order[[kind, TILT]] = TILT, kind
            return Motion(turns[:, order], plausible[:, (0, *order + 1)])
        if chance < 0.45:
            return motion.with_posture(Motion(turns, plausible), kind, turns.std(0).max() * 3, rng)
    return Motion(turns, plausible)


def _in_speech(kind: int, speech: list[Motion], rng: Generator) -> Motion:
    """A whole generated gesture, with the movement of real speech under it."""
    turns, plausible = motion.gesture(rng, kind)
    under = _varied(_SPEECH, speech, rng).turns[: len(turns)] * rng.uniform(0.4, 1)
    return Motion(turns + np.pad(under, ((0, len(turns) - len(under)), (0, 0)), "edge"), plausible)


def _in_passing(
    kind: int, busy: list[tuple[tuple[str, str], list[Motion]]], rng: Generator
) -> Motion:
    """A small generated gesture over real signing or speech."""
    added = motion.flutter(rng, kind)
    turns, plausible = _varied(*busy[rng.integers(len(busy))], rng)
    if (room := len(turns) - len(added.turns)) <= 0:
        return added
    first = int(room * rng.uniform(0.3, 0.9))
    turns = turns * rng.uniform(0.4, 1)
    turns += np.pad(added.turns, ((first, room - first), (0, 0)), "edge")
    plausible[first : first + len(added.turns)] = added.plausible
    return Motion(turns, plausible)
