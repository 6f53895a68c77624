"""Measure a gesture by its strokes: movements in one direction between turning points."""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from headwise.analysis.series import window_means
from headwise.arrays import Array

_BEFORE_S, _AFTER_S = 2.3, 0.8  # that are read about a find; a stream has that much at hand
_SLOW_S = 0.3  # of a stroke
_SLOWEST_BEAT_S = 1.35  # from stroke to stroke; the network sees too little to judge a slower one
_FINE_HZ, _SMOOTHING_S = 60, 0.05
_LEAST_DEG, _LEAST_SHARE = 1.5, 0.22  # of the gesture's range, for a reversal to count
_EDGE = 0.08  # a stroke starts and ends this far into its travel, so that rests are left out


class Stroke(NamedTuple):
    start_s: float
    end_s: float
    size_deg: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    def leads_to(self, other: Stroke) -> bool:
        """Whether `other` is a slow stroke that carries on this one's rhythm."""
        return (
            other.duration_s > _SLOW_S
            and other.start_s - self.end_s < 0.8 * other.duration_s
            and 0.35 < self.size_deg / other.size_deg < 2.8
            and 0.4 < self.duration_s / other.duration_s < 2.5
        )


class Extent(NamedTuple):
    start_s: float
    end_s: float
    cycles: int
    amplitude_deg: float


def measure(
    times: Array, angles: Array, start_s: float, end_s: float, least_strokes: int
) -> Extent | None:
    """The extent of a find at about these times, or None if the head does not go to and fro."""
    first, last = np.searchsorted(times, (start_s - _BEFORE_S, end_s + _AFTER_S))
    times, angles = _finely(times[first:last], angles[first:last])
    reach = float(np.ptp(np.interp(np.linspace(start_s, end_s, 100), times, angles)))
    # Small strokes may ride on a large turn, so look closer if the large ones are too few.
    for least_deg in (max(_LEAST_DEG, _LEAST_SHARE * reach), _LEAST_DEG):
        strokes = _during(find_strokes(times, angles, least_deg), start_s, end_s)
        if len(strokes) >= least_strokes:
            middles = [(stroke.start_s + stroke.end_s) / 2 for stroke in strokes]
            looks_around = len(strokes) > 2 and np.diff(middles).mean() > _SLOWEST_BEAT_S
            return None if looks_around else _extent(strokes)
    return None


def _during(strokes: list[Stroke], start_s: float, end_s: float) -> list[Stroke]:
    run: list[Stroke] = []
    for stroke in reversed(strokes):
        middle_s = (stroke.start_s + stroke.end_s) / 2
        # The network is sure of a slow gesture only once it is well under way.
        if middle_s < start_s - 0.1 and not (run and stroke.leads_to(run[0])):
            break
        if middle_s <= end_s + 0.1:
            run.insert(0, stroke)
    return run


def _extent(strokes: list[Stroke]) -> Extent:
    sizes = sorted((stroke.size_deg for stroke in strokes), reverse=True)
    # A swing about the rest pose starts and ends with half a stroke, which may go unseen.
    halves = sum(strokes[a].size_deg < 0.7 * strokes[b].size_deg for a, b in ((0, 1), (-1, -2)))
    return Extent(
        strokes[0].start_s,
        strokes[-1].end_s,
        (len(strokes) + (not halves)) // 2,
        median(sizes[: max(len(sizes) - 2, 1)]),
    )


def _finely(times: Array, angles: Array) -> tuple[Array, Array]:
    """At one rate, by a cubic spline: straight lines between few frames would cut off the peaks."""
    fine = np.linspace(times[0], times[-1], int((times[-1] - times[0]) * _FINE_HZ) + 2)
    index = (np.searchsorted(times, fine) - 1).clip(0)
    step, rise = np.diff(times)[index], np.diff(angles)[index]
    slopes, part = np.gradient(angles, times), (fine - times[index]) / step
    bend = (1 - part) * (slopes[index] * step - rise) - part * (slopes[index + 1] * step - rise)
    curve = angles[index] + part * (rise + (1 - part) * bend)
    return fine, window_means(fine, curve[:, None], fine, _SMOOTHING_S)[:, 0]


def find_strokes(times: Array, angles: Array, least_deg: float) -> list[Stroke]:
    """Successive strokes go opposite ways; reversals smaller than `least_deg` are passed over."""
    strokes = []
    for first, last in pairwise(_turning_points(angles.tolist(), least_deg)):
        travel = angles[last] - angles[first]
        progress = (angles[first : last + 1] - angles[first]) / travel
        moments, middle = times[first : last + 1], int(np.argmax(progress >= 0.5))
        start = _leaves(moments[middle::-1], progress[middle::-1])
        end = _leaves(moments[middle - 1 :], 1 - progress[middle - 1 :])
        strokes.append(Stroke(start, end, abs(float(travel))))
    return strokes


def _turning_points(angles: list[float], least_deg: float) -> list[int]:
    points: list[int] = []
    low = high = direction = 0
    for index, angle in enumerate(angles):
        low = index if angle < angles[low] else low
        high = index if angle > angles[high] else high
        if direction <= 0 and angle - angles[low] >= least_deg:
            points.append(low)
            direction, high = 1, index
        elif direction >= 0 and angles[high] - angle >= least_deg:
            points.append(high)
            direction, low = -1, index
    return [*points, high if direction > 0 else low] if direction else []


def _leaves(times: Array, remaining: Array) -> float:
    """Going outwards from the middle of a stroke, when it is all but over.

    That is where little travel remains, or where the head has nearly stopped and only drifts.
    """
    pace = -np.diff(remaining) / np.maximum(abs(np.diff(times)), 1e-6)
    for index in range(1, len(times)):
        if remaining[index] <= _EDGE:
            share = (remaining[index - 1] - _EDGE) / (remaining[index - 1] - remaining[index])
            return float(times[index - 1] + share * (times[index] - times[index - 1]))
        if remaining[index] < 0.35 and pace[index] < 0.15 * pace[: index + 1].max():
            return float(times[index])
    return float(times[-1])
