"""Our rows as OpenFace's pose columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.geometry.face import region_from_box
from headwise.geometry.placement import Placement
from headwise.io.rows import Columns, Row, rounded
from headwise.poses.provenance import Provenance
from headwise.poses.table import PoseTable

_POSE: Columns = {f"pose_{kind}{axis}": float for kind in "TR" for axis in "xyz"}
STILL_COLUMNS: Columns = {"face": int, "confidence": float} | _POSE
VIDEO_COLUMNS: Columns = {
    "frame": int,
    "face_id": int,
    "timestamp": float,
    "confidence": float,
    "success": int,
} | _POSE
_ORIGIN_FROM_EYES_MM = np.array((0.0, 38.0, -5.0))  # the centre of OpenFace's face model


class OpenFaceRows:
    """Converts one source's rows in turn.

    As in OpenFace, frames count from one, `success` is 0 where no face is in view, and a picture
    without a camera gets OpenFace's own guess of one.
    """

    def __init__(self, ours: Columns, still: bool) -> None:
        self.columns = STILL_COLUMNS if still else VIDEO_COLUMNS
        self._names, self._still = list(ours), still
        self._frame, self._face = None, 0
        self._adopt(Provenance())

    def _adopt(self, made: Provenance) -> None:
        self._level, self._neutral = made.turns()
        self._guess = _guessed_camera(*made.size) if made.size else None

    def __call__(self, row: Row) -> Iterator[Row]:
        cells: dict[str, Any] = dict(zip(self._names, row, strict=True))
        if cells.get("made_with"):
            self._adopt(Provenance.parse(cells["made_with"]))
        self._face = self._face + 1 if cells["frame"] == self._frame else 0
        self._frame = cells["frame"]
        number, time_s = cells["frame"] + 1, cells["time_s"] or 0.0
        if cells["yaw"] is None:
            if not self._still:
                yield [number, 0, time_s, 0.0, 0, *[0.0] * 6]
        elif self._still:
            yield [self._face, cells["confidence"], *self._pose(cells)]
        else:
            identity = self._face if cells["track_id"] is None else cells["track_id"]
            success = int(cells.get("face_visible", True))
            yield [number, identity, time_s, cells["confidence"], success, *self._pose(cells)]

    def _pose(self, cells: dict[str, Any]) -> Row:
        rotation = self._neutral @ _matrix(*(cells[f"q{a}"] for a in "xyzw"))
        position = None if cells["z_mm"] is None else np.array([cells[f"{a}_mm"] for a in "xyz"])
        if position is None and self._guess:
            seen = self._level.T @ rotation
            region = _region(tuple(cells[side] for side in "xywh"), seen)
            placed = Placement.from_view(region, seen, self._guess.sight(region.x, region.y))
            rotation, position = self._level @ placed.rotation, self._level @ placed.position_mm
        origin = [None] * 3
        if position is not None:
            origin = (position + rotation @ _ORIGIN_FROM_EYES_MM).tolist()
        angles = rotations.angles_of(self._neutral.T @ rotation, "openface")
        yaw, pitch, roll = map(math.radians, angles)
        return rounded(1, *origin) + rounded(5, pitch, yaw, roll)


def video_rows(source: PoseTable) -> Iterator[Row]:
    """One video's table in `VIDEO_COLUMNS`."""
    convert = OpenFaceRows(source.column_types, still=False)
    return (converted for row in source.rows() for converted in convert(row))


def _matrix(x: float, y: float, z: float, w: float) -> Array:
    """For one quaternion, several times as fast as `from_quaternion`."""
    length = math.hypot(x, y, z) or 1.0
    scale = 2 * math.atan2(length, w) / length
    return rotations.from_rotvec((x * scale, y * scale, z * scale))


def _guessed_camera(width: float, height: float) -> Camera:
    focal = (500 * width / 640 + 500 * height / 480) / 2
    return Camera(focal, focal, width / 2, height / 2)


def _region(box: Any, rotation: Array) -> Region:
    """The papers' models report their square crop itself."""
    return Region.around(box) if box[2] == box[3] else region_from_box(box, rotation)
