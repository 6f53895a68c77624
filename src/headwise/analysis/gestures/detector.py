"""A gesture is a run of strokes to and fro about one of the head's own axes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from headwise.analysis.gestures.strokes import Stroke, find_strokes
from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.head import Head


class Gesture(NamedTuple):
    track_id: int | None
    gesture: Literal["nod", "shake", "tilt"]
    start_s: float
    end_s: float
    confidence: float
    cycles: int
    """Movements there and back; `count` in the command's output."""
    amplitude_deg: float
    """From one extreme to the other."""


class _Kind(NamedTuple):
    name: Literal["nod", "shake", "tilt"]
    least_deg: float  # for a stroke of a repeated movement
    single_deg: float  # for one movement there and back
    single_s: float  # the longest that may take


# By head axis. A look aside and back is no shake, however large.
_KINDS = (
    _Kind("nod", 5.0, 9.0, 1.5),
    _Kind("shake", 5.0, np.inf, 0),
    _Kind("tilt", 5.0, 11.0, 3.0),
)
_LONGEST_STROKE_S, _SLOWEST_DEG_S = 1.6, 13.0
_LEAST_RETURN = 0.55  # a single movement that comes back less far is a turn
_LONGEST_GAP_S = 0.5  # without a head
_SMOOTHING_S = 0.07
_SMALL_DEG, _CLEAR_DEG = 6.5, 9.0  # amplitudes
# Of a gesture's axis over the others, at those two: talk bobs the head a little about all three.
_DOMINANCE = (2.8, 1.6)
_SETTLE_S, _CHECK_EVERY_S, _CONTEXT_S, _LONGEST_S = 1.2, 0.4, 7.0, 60.0


@dataclass
class _History:
    matrix: Array
    times: list[float] = field(default_factory=list)
    turns: list[Array] = field(default_factory=list)  # summed about the head's axes, in degrees
    checked_s: float = -np.inf
    reported_s: float = -np.inf


class GestureDetector:
    """Feed it each frame's tracked heads; a gesture is reported about 1.4 s after it ends."""

    def __init__(self) -> None:
        self._people: dict[int | None, _History] = {}

    def update(self, heads: Iterable[Head], time_s: float) -> list[Gesture]:
        found = []
        for identity, past in list(self._people.items()):
            if not 0 <= time_s - past.times[-1] <= _LONGEST_GAP_S:
                found += _report(identity, self._people.pop(identity), np.inf)
        for head in heads:
            matrix = (head.raw or head).matrix  # smoothing would shrink quick small movements
            past = self._people.setdefault(head.track_id, _History(matrix))
            if past.times and time_s == past.times[-1]:
                continue
            step = _step(past.matrix, matrix)
            past.turns.append(past.turns[-1] + step if past.turns else step)
            past.times.append(time_s)
            past.matrix = matrix
            if time_s - past.checked_s >= _CHECK_EVERY_S:
                past.checked_s = time_s
                found += _report(head.track_id, past, time_s - _SETTLE_S)
        return found

    def finish(self) -> list[Gesture]:
        """The gestures still open at the end of a stream."""
        people, self._people = self._people, {}
        return [g for identity, past in people.items() for g in _report(identity, past, np.inf)]


def _step(before: Array, after: Array) -> Array:
    """In degrees. A bowed head shakes about its own axis or the upright neck's: take the middle."""
    half_pitch = math.asin(min(max(after[1, 2], -0.8), 0.8)) / 2
    return np.degrees(rotations.about(0, -half_pitch) @ rotations.to_rotvec(before.T @ after))


def _report(identity: int | None, past: _History, ended_by_s: float) -> list[Gesture]:
    times, turns = np.array(past.times), np.array(past.turns)
    keep_from, found = times[-1] - _CONTEXT_S, []
    for gesture in sorted(_gestures(identity, times, turns), key=lambda g: g.start_s):
        if (gesture.start_s + gesture.end_s) / 2 <= past.reported_s:
            continue
        if gesture.end_s <= ended_by_s or gesture.end_s - gesture.start_s > _LONGEST_S:
            found.append(gesture)
            past.reported_s = gesture.end_s
        else:
            keep_from = min(keep_from, gesture.start_s - 1)
    old = min(int(np.searchsorted(times, max(keep_from, past.reported_s))), len(times) - 1)
    del past.times[:old], past.turns[:old]
    return found


def _gestures(identity: int | None, times: Array, turns: Array) -> Iterator[Gesture]:
    if len(times) < 4:
        return
    width = min(round(_SMOOTHING_S * len(times) / (times[-1] - times[0])), len(times))
    if width > 1:
        window = np.ones(width) / width
        times, *axes = (np.convolve(values, window, "valid") for values in (times, *turns.T))
        turns = np.column_stack(axes)
    for axis, kind in enumerate(_KINDS):
        for run in _runs(find_strokes(times, turns[:, axis], 0.7 * kind.least_deg)):
            start, end = run[0].start_s, run[-1].end_s
            sizes = sorted((stroke.size_deg for stroke in run), reverse=True)
            if len(run) == 2:
                returns = end - start <= kind.single_s and sizes[1] > _LEAST_RETURN * sizes[0]
                strength = sizes[1] / kind.single_deg * returns
            else:  # the first and last strokes of a swing about the rest pose are half as long
                strength = (sizes[0] + sizes[1] + sizes[2]) / 3 / kind.least_deg
                strength *= 0.75 if len(run) == 3 else 1
            during = turns[np.searchsorted(times, start) - 1 : np.searchsorted(times, end) + 1]
            amplitude = float(np.median(sizes[: max(len(run) - 2, 1)]))
            needed = float(np.interp(amplitude, (_SMALL_DEG, _CLEAR_DEG), _DOMINANCE))
            repeated = len(run) > 3 and amplitude >= _CLEAR_DEG
            dominance = _dominance(during, axis, repeated) / needed
            if (margin := min(strength, dominance)) >= 1:
                confidence = 1 - 0.5 / margin**2
                yield Gesture(identity, kind.name, start, end, confidence, _cycles(run), amplitude)


def _cycles(run: list[Stroke]) -> int:
    """A swing about the rest pose starts and ends with half a stroke, which may go unseen."""
    halves = sum(run[a].size_deg < 0.7 * run[b].size_deg for a, b in ((0, 1), (-1, -2)))
    return (len(run) + (not halves)) // 2


def _dominance(turns: Array, axis: int, repeated: bool) -> float:
    """Movement about one axis over the most about another, leaving out a steady drift.

    A repeated movement stands out from a turn made meanwhile, so only what keeps time with it
    counts in full.
    """
    if len(turns) < 3:
        return 0.0
    ramp = np.linspace(-1, 1, len(turns))
    moved = turns - turns.mean(0) - np.outer(ramp, ramp @ turns / (ramp @ ramp))
    spread = np.linalg.norm(moved, axis=0) + 1e-3
    others = (
        np.maximum(abs(moved[:, axis] @ moved) / spread[axis], spread / 3) if repeated else spread
    )
    return float(spread[axis] / np.delete(others, axis).max())


def _runs(strokes: list[Stroke]) -> Iterator[list[Stroke]]:
    """Two or more brisk strokes of like size that follow each other without a rest."""
    run: list[Stroke] = []
    for stroke in strokes:
        brisk = stroke.duration_s <= min(_LONGEST_STROKE_S, stroke.size_deg / _SLOWEST_DEG_S)
        if run and not (brisk and _continues(run[-1], stroke)):
            if len(run) > 1:
                yield run
            run = []
        if brisk:
            run.append(stroke)
    if len(run) > 1:
        yield run


def _continues(before: Stroke, after: Stroke) -> bool:
    rest_s = after.start_s - before.end_s
    longest_rest_s = min(0.15 + 0.8 * max(before.duration_s, after.duration_s), 0.9)
    return rest_s <= longest_rest_s and 0.3 < after.size_deg / before.size_deg < 1 / 0.3
