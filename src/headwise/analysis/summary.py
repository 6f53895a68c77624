"""One row for each person, and one for each pair who are seen together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from headwise.analysis.attention.rules import Event, Rules
from headwise.analysis.attention.tables import find_attention
from headwise.analysis.directions import closeness, noses, usual_direction
from headwise.analysis.gestures.finding import judged_seconds
from headwise.analysis.gestures.model import KINDS
from headwise.analysis.gestures.tables import RecordedGesture
from headwise.analysis.movement import Speeds, angular_speeds, synchrony
from headwise.analysis.presence import Sightings, sightings
from headwise.analysis.series import rising
from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.poses.people import names_of
from headwise.poses.table import PoseTable

type _Angles = tuple[float | None, float | None, float | None]


class PersonSummary(NamedTuple):
    """One person in one video. A measure that cannot be known is None.

    Pose, movement and gestures are measured only while the face is visible.

    Attributes:
        source: The video.
        track_id: The person.
        seen_s: The time in view.
        yaw: Of the pose that they hold most, in degrees.
        pitch: The same.
        roll: The same.
        yaw_sd: The standard deviation over time, in degrees.
        pitch_sd: The same.
        roll_sd: The same.
        speed_deg_s: The mean angular speed.
        nods_per_min: For each minute in which gestures could be found.
        shakes_per_min: The same.
        tilts_per_min: The same.
        away_share: The time in `away` events, over the time in view or away.
        name: The person's, if they have one.
    """

    source: str
    track_id: int
    seen_s: float
    yaw: float | None
    pitch: float | None
    roll: float | None
    yaw_sd: float | None
    pitch_sd: float | None
    roll_sd: float | None
    speed_deg_s: float | None
    nods_per_min: float | None
    shakes_per_min: float | None
    tilts_per_min: float | None
    away_share: float
    name: str | None


class PairSummary(NamedTuple):
    """Two people in one video. The measures of synchrony are None under 20 s together.

    Attributes:
        source: The video.
        track_id: The lower id.
        other_id: The higher id.
        together_s: The time for which both are in view.
        mutual_s: The time in `mutual` events.
        synchrony: The highest correlation of their angular speeds, within 2 s of lag.
        lag_s: That lag; positive when the other follows.
        shuffled: The mean of `synchrony` with one series shifted far in time: its chance level.
        shuffled_95: The 95th percentile of the same.
        name: That of `track_id`, if they have one.
        other_name: That of `other_id`.
    """

    source: str
    track_id: int
    other_id: int
    together_s: float
    mutual_s: float
    synchrony: float | None
    lag_s: float | None
    shuffled: float | None
    shuffled_95: float | None
    name: str | None = None
    other_name: str | None = None


def summarise_people(
    name: str, source: PoseTable, rules: Rules, gestures: Iterable[RecordedGesture]
) -> list[PersonSummary]:
    people, names, rows = source.by_person(), names_of(source), []
    counts = Counter((g.track_id, g.gesture) for g in gestures)
    aways: dict[int, list[Event]] = defaultdict(list)
    for event in find_attention(name, source, rules, looks=False):
        if event.event == "away":
            aways[event.track_id].append(event)
    for who, seen in sightings(source, people).items():
        faces, seconds = people[who].faces, seen.seconds[people[who].face_visible] + 1e-9
        minutes, speeds = judged_seconds(faces.times) / 60, _speeds(faces).values
        speeds = speeds[~np.isnan(speeds)]
        nods, shakes, tilts = (counts[who, kind] / minutes if minutes else None for kind in KINDS)
        rows.append(
            PersonSummary(
                name,
                who,
                float(seen.seconds.sum()),
                *_pose_and_spread(faces, seconds),
                float(speeds.mean()) if len(speeds) else None,
                *(nods, shakes, tilts),
                _away_share(seen, aways[who]),
                names.get(who),
            )
        )
    return rows


def summarise_pairs(name: str, source: PoseTable) -> list[PairSummary]:
    people, names, rows = source.by_person(), names_of(source), []
    seen = sightings(source, people)
    speeds = {who: _speeds(person.faces) for who, person in people.items()}
    mutual: dict[tuple[int, object], float] = defaultdict(float)
    for event in find_attention(name, source, Rules()):
        if event.event == "mutual":
            mutual[event.track_id, event.target] += (event.end_s or 0) - event.start_s
    ids = np.array(list(people))
    first, last = (np.array([person["frame"][n] for person in people.values()]) for n in (0, -1))
    for place, who in enumerate(people):
        for other in ids[(ids > who) & (first <= last[place]) & (last >= first[place])].tolist():
            if (both := np.isin(people[who]["frame"], people[other]["frame"])).any():
                together_s = float(seen[who].seconds[both].sum())
                found = synchrony(speeds[who], speeds[other]) or (None, None, None, None)
                pair = PairSummary(name, who, other, together_s, mutual[who, other], *found)
                rows.append(pair._replace(name=names.get(who), other_name=names.get(other)))
    return rows


def _speeds(person: PoseTable) -> Speeds:
    new = rising(person.times)
    return angular_speeds(person.times[new], person.raw_rotations[new])


def _pose_and_spread(faces: PoseTable, seconds: Array) -> tuple[*_Angles, *_Angles]:
    if not len(faces):
        return None, None, None, None, None, None
    usual = _usual_pose(faces.rotations, seconds)
    apart = (faces.angles - usual + 180) % 360 - 180
    spread = np.sqrt(seconds @ (apart - seconds @ apart / seconds.sum()) ** 2 / seconds.sum())
    return *usual, float(spread[0]), float(spread[1]), float(spread[2])


def _usual_pose(matrices: Array, seconds: Array) -> tuple[float, float, float]:
    directions = noses(matrices)
    weights = seconds * closeness(directions, usual_direction(directions, seconds))
    return rotations.angles_of(rotations.nearest_rotation(np.tensordot(weights, matrices, 1)))


def _away_share(seen: Sightings, aways: list[Event]) -> float:
    spans = np.array([(event.start_s, event.end_s) for event in aways]).reshape(-1, 2)
    total = seen.seconds.cumsum()
    moments = np.column_stack((seen.times, seen.ends)).ravel()
    seen_by = np.interp(spans, moments, np.column_stack((total - seen.seconds, total)).ravel())
    away_s = np.diff(spans).sum()
    return float(away_s / max(total[-1] + away_s - np.diff(seen_by).sum(), 1e-9))
