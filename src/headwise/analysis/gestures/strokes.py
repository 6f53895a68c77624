"""Split one angle's history into strokes: movements in one direction between turning points."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array

_EDGE = 0.08  # a stroke starts and ends this far into its travel, so that rests are left out


class Stroke(NamedTuple):
    start_s: float
    end_s: float
    size_deg: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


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
