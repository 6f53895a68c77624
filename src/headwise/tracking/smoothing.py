"""Smoothing of rotations and positions that is strong at rest and lets go in motion."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from headwise.geometry import rotations
from headwise.head import Head, changed, with_pose

_REST_HZ = 0.2  # the cut-off of a head at rest
_SPEED_HZ = 1.6  # the cut-off of the speed estimate
_TURNING_RAD_S = math.radians(5.0)  # each such speed adds to the cut-off, squared
_MOVING_MM_S = 40.0
_JUMP_RAD = math.radians(1.6)  # a step that noise does not make opens the filter at once
_SETTLING_HZ, _SETTLING_S = 1.0, 0.5  # more at first, while a new track's crop finds its place
_LOOK_AHEAD_S, _FORGET_S = 0.5, 60.0


def _share(cutoff_hz: float, elapsed_s: float) -> float:
    return 1 - math.exp(-2 * math.pi * cutoff_hz * elapsed_s)


class PoseFilter:
    """The 1-euro filter's idea (Casiez et al. 2012), on rotations and real time steps.

    It works relative to the line of sight, so that no camera or alignment changes its course.
    Every cut-off is divided by `strength`. A head that is `settled` has been smoothed already.
    """

    def __init__(
        self, head: Head, time_s: float, strength: float = 1.0, settled: bool = False
    ) -> None:
        self._raw, self.time_s, self._strength = head, time_s, strength
        self._matrix, self._position = head.line_of_sight_matrix, head.position_mm
        self._behind = self._spin = (0.0, 0.0, 0.0)
        self._velocity, self._settling_hz = np.zeros(3), 0.0 if settled else _SETTLING_HZ

    def update(self, head: Head, time_s: float, **fields: Any) -> Head:
        """`head` smoothed, and with these other `fields`. Time may also run backwards."""
        elapsed, self.time_s = max(abs(time_s - self.time_s), 1e-6), time_s
        gain = _share(_SPEED_HZ, elapsed)
        x, y, z = rotations.to_rotvec(head.line_of_sight_matrix @ self._matrix.T).tolist()
        (bx, by, bz), (sx, sy, sz) = self._behind, self._spin
        self._spin = (
            sx + gain * ((x - bx) / elapsed - sx),
            sy + gain * ((y - by) / elapsed - sy),
            sz + gain * ((z - bz) / elapsed - sz),
        )
        turning_hz = 0.5 * (math.hypot(*self._spin) / _TURNING_RAD_S) ** 2
        jump_hz = 5 * (math.hypot(x, y, z) / _JUMP_RAD) ** 4
        self._settling_hz *= math.exp(-elapsed / _SETTLING_S)
        cutoff_hz = _REST_HZ + self._settling_hz + turning_hz + jump_hz
        share = _share(cutoff_hz / self._strength, elapsed)
        self._matrix = rotations.from_rotvec((share * x, share * y, share * z)) @ self._matrix
        self._behind = (x - share * x, y - share * y, z - share * z)
        position, last = head.position_mm, self._raw.position_mm
        if position is None or last is None or self._position is None:
            self._position = position
        else:
            self._velocity += gain * ((position - last) / elapsed - self._velocity)
            moving_hz = float(self._velocity @ self._velocity) / _MOVING_MM_S**2
            share = _share((0.5 + moving_hz) / self._strength, elapsed)
            self._position = self._position + share * (position - self._position)
        self._raw = head
        return with_pose(head, self._matrix, position_mm=self._position, **fields)


def filtered[F](
    frames: Iterable[tuple[F, float, list[Head]]], strength: float = 1.0
) -> Iterator[tuple[F, float, list[Head]]]:
    """Each track's heads through its own filter, with `raw`. Takes and gives as `without_lag`."""
    filters: dict[int | None, PoseFilter] = {}
    for frame, time_s, heads in frames:
        if not strength:
            yield frame, time_s, [changed(head, raw=head) for head in heads]
            continue
        if new := [head for head in heads if head.track_id not in filters]:
            filters = {n: f for n, f in filters.items() if time_s - f.time_s < _FORGET_S}
        for head in heads if new else ():
            filters.setdefault(head.track_id, PoseFilter(head, time_s, strength))
        yield frame, time_s, [filters[h.track_id].update(h, time_s, raw=h) for h in heads]


def without_lag[F](
    frames: Iterable[tuple[F, float, list[Head]]], strength: float = 1.0
) -> Iterator[tuple[F, float, list[Head]]]:
    """Average the tracker's filter with the same filter run backwards, so that their lags cancel.

    Takes and gives (anything, time, heads), and holds back at most two seconds.
    """
    waiting: list[tuple[F, float, list[Head]]] = []
    try:
        for item in frames:
            waiting.append(item)
            if item[1] - waiting[0][1] >= 4 * _LOOK_AHEAD_S:
                ready = sum(time_s <= item[1] - _LOOK_AHEAD_S for _, time_s, _ in waiting)
                done, waiting = _both_ways(waiting, strength)[:ready], waiting[ready:]
                yield from done
    except Exception, KeyboardInterrupt:
        yield from _both_ways(waiting, strength)  # what a truncated video did give
        raise
    yield from _both_ways(waiting, strength)


def _both_ways[F](
    frames: list[tuple[F, float, list[Head]]], strength: float
) -> list[tuple[F, float, list[Head]]]:
    filters: dict[int | None, PoseFilter] = {}
    result = []
    for frame, time_s, heads in reversed(frames):
        smoothed = []
        for head in heads:
            raw = head.raw or head
            if head.track_id not in filters:
                filters[head.track_id] = PoseFilter(head, time_s, strength, settled=True)
            smoothed.append(_midway(head, filters[head.track_id].update(raw, time_s)))
        result.append((frame, time_s, smoothed))
    return result[::-1]


def _midway(a: Head, b: Head) -> Head:
    half = rotations.from_rotvec((rotations.to_rotvec(b.matrix @ a.matrix.T) / 2).tolist())
    if a.position_mm is None or b.position_mm is None:
        return changed(a, matrix=half @ a.matrix)
    return changed(a, matrix=half @ a.matrix, position_mm=(a.position_mm + b.position_mm) / 2)
