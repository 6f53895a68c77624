"""The gestures in a pose table."""

from types import SimpleNamespace
from typing import Any

from headwise.analysis.gestures.detector import Gesture, GestureDetector
from headwise.poses.table import PoseTable


def find_gestures(source: PoseTable) -> list[Gesture]:
    """Those of one video, in the order in which they start."""
    found: list[Gesture] = []
    for track_id, person in source.by_person().items():
        detector = GestureDetector()
        for time_s, matrix in zip(person.times.tolist(), person.raw_rotations, strict=True):
            head: Any = SimpleNamespace(track_id=track_id, matrix=matrix, raw=None)
            found += detector.update([head], time_s)
        found += detector.finish()
    return sorted(found, key=lambda gesture: gesture.start_s)
