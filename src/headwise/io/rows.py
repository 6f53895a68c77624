"""Results as rows: our own layout, and gestures."""

from collections.abc import Iterator
from dataclasses import dataclass

from headwise.frame import Frame
from headwise.head import Head

type Cell = str | int | float | None
type Row = list[Cell]
type Columns = dict[str, type]


def _floats(names: str) -> Columns:
    return dict.fromkeys(names.split(), float)


_POSE_COLUMNS: Columns = (
    {"source": str, "frame": int, "time_s": float, "track_id": int}
    | _floats("x y w h confidence yaw pitch roll sigma_deg qx qy qz qw x_mm y_mm z_mm")
    | {"reference": str}
)
_EVIDENCE: Columns = {"evidence": str}
_RAW = _floats("raw_yaw raw_pitch raw_roll")
_LAST: Columns = {"face_visible": bool, "made_with": str}
_NAME: Columns = {"name": str}  # only where the user has named someone
KNOWN_COLUMNS = _POSE_COLUMNS | _EVIDENCE | _RAW | _NAME | _LAST


def printable(name: str) -> str:
    """A file name whose bytes are not UTF-8 keeps them, as escapes."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Layout:
    evidence: bool = False  # add which of colour and depth each answer rests on
    raw: bool = False  # add the angles before smoothing

    @property
    def columns(self) -> Columns:
        evidence, raw = _EVIDENCE if self.evidence else {}, _RAW if self.raw else {}
        return _POSE_COLUMNS | evidence | raw | _LAST

    def rows(self, frame: Frame, heads: list[Head], made_with: str | None) -> Iterator[Row]:
        when = None if frame.time_s is None else round(frame.time_s, 6)
        start: Row = [printable(frame.source), frame.index, when]
        if not heads:
            yield start + [None] * (len(self.columns) - len(start))
        for head in heads:
            position = (None,) * 3 if head.position_mm is None else head.position_mm.tolist()
            row = [
                *start,
                head.track_id,
                *rounded(1, *head.box),
                *rounded(3, head.confidence, *head.angles(), head.sigma_deg),
                *rounded(6, *head.quaternion),
                *rounded(1, *position),
                head.reference,
            ]
            if self.evidence:
                row.append(head.evidence)
            if self.raw:
                row += rounded(3, *(head.raw or head).angles())
            row += bool(head.face_visible), made_with
            made_with = None
            yield row


def rounded(digits: int, *values: float | None) -> list[Cell]:
    scale = 10**digits  # round(value, digits) is three times as slow
    return [None if value is None else round(value * scale) / scale for value in values]
