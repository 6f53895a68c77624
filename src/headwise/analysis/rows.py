"""Gestures, events and summaries as the rows of tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from headwise.analysis.attention.rules import Event, Rules
from headwise.analysis.attention.tables import find_attention
from headwise.analysis.gestures.finding import Gesture
from headwise.analysis.gestures.tables import RecordedGesture, find_gestures
from headwise.analysis.presence import sightings
from headwise.analysis.summary import (
    PairSummary,
    PersonSummary,
    summarise_pairs,
    summarise_people,
)
from headwise.io.rows import Columns, Row, printable, rounded
from headwise.poses.people import given_names
from headwise.poses.table import PoseTable

_WHO: Columns = {"source": str, "track_id": int}
_NAME: Columns = {"name": str}
_WHEN: Columns = {"start_s": float, "end_s": float}
GESTURE_COLUMNS: Columns = {
    **_WHO,
    "gesture": str,
    **_WHEN,
    "confidence": float,
    "count": int,
    "amplitude_deg": float,
    **_NAME,
}
EVENT_COLUMNS: Columns = {**_WHO, "event": str, "target": str, **_WHEN, **_NAME, "target_name": str}
PERSON_COLUMNS: Columns = dict.fromkeys(PersonSummary._fields, float) | _WHO | _NAME
PAIR_COLUMNS: Columns = (
    dict.fromkeys(PairSummary._fields, float) | _WHO | _NAME | {"other_id": int, "other_name": str}
)
ROSTER_COLUMNS: Columns = _WHO | _NAME | {"first_s": float, "last_s": float, "seen_s": float}


def without_names(columns: Columns) -> Columns:
    """For poses in which nobody is named. The names come last, so rows are simply cut short."""
    return {column: kind for column, kind in columns.items() if not column.endswith("name")}


def gesture_row(source: str, found: Gesture | RecordedGesture) -> Row:
    numbers = rounded(3, found.start_s, found.end_s, found.confidence)
    size = rounded(1, found.amplitude_deg)
    name = found.name if isinstance(found, RecordedGesture) else None
    return [printable(source), found.track_id, found.gesture, *numbers, found.cycles, *size, name]


def event_row(source: str, event: Event) -> Row:
    target = None if event.target is None else str(event.target)
    times = rounded(3, event.start_s, event.end_s)
    names = event.name, event.target_name
    return [printable(source), event.track_id, event.event, target, *times, *names]


def roster(poses: PoseTable) -> Iterator[Row]:
    """Who is in each video, and when. An id that was given several names shows them all."""
    for name, source in poses.by_source().items():
        given = given_names(source)
        for who, seen in sightings(source, source.by_person()).items():
            times = rounded(3, seen.times[0], seen.times[-1], seen.seconds.sum())
            yield [name, who, " / ".join(given.get(who, ())) or None, *times]


@dataclass(frozen=True)
class Questions:
    """The options of an analysis. Each method gives the rows for the videos in a pose table."""

    rules: Rules = Rules()  # noqa: RUF009
    min_confidence: float | None = None

    def gestures(self, poses: PoseTable) -> Iterator[Row]:
        for name, source in poses.by_source().items():
            for found in find_gestures(name, source, self.min_confidence):
                yield gesture_row(name, found)

    def events(self, poses: PoseTable) -> Iterator[Row]:
        for name, source in poses.by_source().items():
            yield from (event_row(name, e) for e in find_attention(name, source, self.rules))

    def people(self, poses: PoseTable) -> Iterator[Row]:
        for name, source in poses.by_source().items():
            gestures = find_gestures(name, source, self.min_confidence)
            for row in summarise_people(name, source, self.rules, gestures):
                yield [*row[:2], *rounded(3, *row[2:-1]), row.name]

    def pairs(self, poses: PoseTable) -> Iterator[Row]:
        for name, source in poses.by_source().items():
            for row in summarise_pairs(name, source):
                yield [*row[:3], *rounded(3, *row[3:-2]), row.name, row.other_name]
