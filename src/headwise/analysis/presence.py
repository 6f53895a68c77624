"""When each person of a video was in view, and how much of that time they faced the camera."""

import math
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.poses.table import PoseTable

FACING_DEG = 20.0


class Presence(NamedTuple):
    start_s: float
    end_s: float
    seen_s: float
    facing_share: float  # NaN where the table does not tell where the camera is
    gaps: list[tuple[float, float]]


def frame_edges(source: PoseTable) -> Array:
    """Each frame stands until the next, so shares are of time even at a variable frame rate."""
    times = source.frame_times
    return np.append(times, 2 * times[-1] - times[-2] if len(times) > 1 else times[-1] + 1e-3)


def presence(source: PoseTable) -> dict[int, Presence]:
    edges, people = frame_edges(source), {}
    for track_id, person in source.by_person().items():
        frames = np.searchsorted(source.frames, person["frame"])
        seconds = edges[frames + 1] - edges[frames]
        cosines = person.line_of_sight_rotations[:, 2, 2]
        facing = np.heaviside(cosines - math.cos(math.radians(FACING_DEG)), 1)
        breaks = np.flatnonzero(np.diff(frames) > 1)
        people[track_id] = Presence(
            edges[frames[0]],
            edges[frames[-1] + 1],
            seconds.sum(),
            seconds @ facing / max(seconds.sum(), 1e-9),
            [(edges[frames[n] + 1], edges[frames[n + 1]]) for n in breaks],
        )
    return people
