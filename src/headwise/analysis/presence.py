"""When each person of a video was in view, and how much of that time they faced the camera."""

import math
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.poses.table import PoseTable

FACING_DEG = 20.0
_SKIPPED_STEPS, _SKIPPED_S = 3, 0.4


class Presence(NamedTuple):
    start_s: float
    end_s: float
    seen_s: float
    facing_share: float  # NaN where the table does not tell where the camera is
    gaps: list[tuple[float, float]]


class Sightings(NamedTuple):
    """One person's rows. Each stands until the next frame, so that shares are of time."""

    times: Array
    ends: Array
    lost: Array
    """The rows after which the person is out of view, the last included."""

    @property
    def seconds(self) -> Array:
        return self.ends - self.times


def is_skip(step_s: Array | float, usual_step_s: float) -> Array | bool:
    """Whether nothing is known of the time between two frames, as when a stream was lost."""
    return step_s > max(_SKIPPED_STEPS * usual_step_s, _SKIPPED_S)


def frame_ends(source: PoseTable) -> Array:
    """Until when each frame stands: the next, unless frames between them are missing."""
    times = source.frame_times
    steps = np.diff(times)
    usual = float(np.median(steps)) if len(steps) else 1e-3
    skipped = is_skip(steps, usual) & (np.diff(source.frames) > 1)
    return np.where(np.append(skipped, True), times + usual, np.append(times[1:], 0))


def sightings(source: PoseTable, people: dict[int, PoseTable]) -> dict[int, Sightings]:
    every_end, found = frame_ends(source), {}
    for track_id, person in people.items():
        ends = every_end[np.searchsorted(source.frames, person["frame"])]
        lost = np.flatnonzero(np.append(person.times[1:] > ends[:-1], True))
        found[track_id] = Sightings(person.times, ends, lost)
    return found


def presence(source: PoseTable) -> dict[int, Presence]:
    people, found = source.by_person(), {}
    for track_id, seen in sightings(source, people).items():
        cosines = people[track_id].line_of_sight_rotations[:, 2, 2]
        facing = np.heaviside(cosines - math.cos(math.radians(FACING_DEG)), 1)
        found[track_id] = Presence(
            seen.times[0],
            seen.ends[-1],
            seen.seconds.sum(),
            seen.seconds @ facing / max(seen.seconds.sum(), 1e-9),
            [(seen.ends[row], seen.times[row + 1]) for row in seen.lost[:-1]],
        )
    return found
