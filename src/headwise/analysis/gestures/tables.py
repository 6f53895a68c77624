"""The gestures in a pose table."""

from typing import NamedTuple

from headwise.analysis.gestures.finding import GestureFinder
from headwise.analysis.gestures.model import Kind
from headwise.analysis.series import rising
from headwise.poses.people import names_of
from headwise.poses.table import PoseTable


class RecordedGesture(NamedTuple):
    """A `Gesture` in a recording, which also names its video and its person.

    Attributes:
        track_id: The person.
        gesture: `nod`, `shake` or `tilt`.
        start_s: When its first stroke starts.
        end_s: When its last stroke ends.
        confidence: From 0 to 1.
        cycles: Movements there and back.
        amplitude_deg: From one extreme to the other.
        source: The video.
        name: The person's, if they have one.
    """

    track_id: int
    gesture: Kind
    start_s: float
    end_s: float
    confidence: float
    cycles: int
    amplitude_deg: float
    source: str
    name: str | None


def find_gestures(
    name: str, source: PoseTable, min_confidence: float | None = None
) -> list[RecordedGesture]:
    """Those of one source, in the order in which they start."""
    finder, names, found = GestureFinder(min_confidence), names_of(source), []
    for who, person in source.faces.by_person().items():
        new = rising(person.times)
        poses = person.times[new], person.raw_rotations[new], person.sigma_deg[new]
        for gesture in finder.find(who, *poses):
            found.append(RecordedGesture(who, *gesture[1:], name, names.get(who)))
    return sorted(found, key=lambda gesture: gesture.start_s)
