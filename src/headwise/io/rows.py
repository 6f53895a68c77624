"""Results as rows: our own layout, OpenFace's, and gestures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.head import Head

Cell: TypeAlias = str | int | float | None
Row: TypeAlias = list[Cell]
Columns: TypeAlias = dict[str, type]


def _floats(names: str) -> Columns:
    return dict.fromkeys(names.split(), float)


_POSE_COLUMNS: Columns = (
    {"source": str, "frame": int, "time_s": float, "track_id": int}
    | _floats("x y w h confidence yaw pitch roll sigma_deg qx qy qz qw x_mm y_mm z_mm")
    | {"reference": str}
)
_EVIDENCE: Columns = {"evidence": str}
_RAW = _floats("raw_yaw raw_pitch raw_roll")
_LAST: Columns = {"made_with": str}
KNOWN_COLUMNS = _POSE_COLUMNS | _EVIDENCE | _RAW | _LAST
_OPENFACE_COLUMNS: Columns = {
    "frame": int,
    "face_id": int,
    "timestamp": float,
    "confidence": float,
    "success": int,
} | _floats("pose_Tx pose_Ty pose_Tz pose_Rx pose_Ry pose_Rz")
GESTURE_COLUMNS: Columns = (
    {"source": str, "track_id": int, "gesture": str}
    | _floats("start_s end_s confidence")
    | {"count": int, "amplitude_deg": float}
)


def printable(name: str) -> str:
    """A file name whose bytes are not UTF-8 keeps them, as escapes."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Layout:
    openface: bool = False
    evidence: bool = False  # add which of colour and depth each answer rests on
    raw: bool = False  # add the angles before smoothing

    @property
    def columns(self) -> Columns:
        if self.openface:
            return _OPENFACE_COLUMNS
        evidence, raw = _EVIDENCE if self.evidence else {}, _RAW if self.raw else {}
        return _POSE_COLUMNS | evidence | raw | _LAST

    def rows(self, frame: Frame, heads: list[Head], made_with: str | None) -> Iterator[Row]:
        if self.openface:
            yield from _openface_rows(frame, heads)
            return
        when = None if frame.time_s is None else round(frame.time_s, 6)
        start: Row = [printable(frame.source), frame.index, when]
        if not heads:
            yield start + [None] * (len(self.columns) - len(start))
        for head in heads:
            position = (None,) * 3 if head.position_mm is None else head.position_mm.tolist()
            row = [
                *start,
                head.track_id,
                *_rounded(1, *head.box),
                *_rounded(3, head.confidence, *head.angles(), head.sigma_deg),
                *_rounded(6, *head.quaternion),
                *_rounded(1, *position),
                head.reference,
            ]
            if self.evidence:
                row.append(head.evidence)
            if self.raw:
                row += _rounded(3, *(head.raw or head).angles())
            row.append(made_with)
            made_with = None
            yield row


def _rounded(digits: int, *values: float | None) -> list[Cell]:
    scale = 10**digits  # round(value, digits) is three times as slow
    return [None if value is None else round(value * scale) / scale for value in values]


def _openface_rows(frame: Frame, heads: list[Head]) -> Iterator[Row]:
    """Frames count from one, and a frame without a head has `success` 0, as in OpenFace."""
    when = round(frame.time_s or 0.0, 6)
    if not heads:
        yield [frame.index + 1, 0, when, 0.0, 0, *[0.0] * 6]
    for number, head in enumerate(heads):
        yaw, pitch, roll = map(math.radians, rotations.angles_of(head.matrix, "openface"))
        position = (None,) * 3 if head.position_mm is None else head.position_mm.tolist()
        identity = number if head.track_id is None else head.track_id
        start: Row = [frame.index + 1, identity, when, round(head.confidence, 3), 1]
        yield start + _rounded(1, *position) + _rounded(5, pitch, yaw, roll)


def gesture_row(source: str, gesture: Any) -> Row:
    identity, name, start_s, end_s, confidence, cycles, amplitude = gesture
    times = _rounded(3, start_s, end_s, confidence)
    return [printable(source), identity, name, *times, cycles, round(amplitude, 1)]
