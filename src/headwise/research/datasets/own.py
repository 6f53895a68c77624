"""A user's own folder, described by `labels.csv`."""

import unicodedata
from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading
from headwise.geometry import rotations
from headwise.research.datasets.rigs import rig_in, rig_label
from headwise.research.datasets.sample import Sample
from headwise.research.datasets.spreadsheet import Numbers, Row, read_rows

_PICTURE = ("image", "file", "filename", "file_name", "path")
_ANGLES, _QUATERNION = ("yaw", "pitch", "roll"), ("qx", "qy", "qz", "qw")
_BOX, _POSITION = ("x", "y", "w", "h"), ("x_mm", "y_mm", "z_mm")


def _is_header(names: Collection[str]) -> bool:
    has_pose = set(_ANGLES) <= set(names) or set(_QUATERNION) <= set(names)
    return has_pose and any(name in names for name in (*_PICTURE, "depth"))


def read_labels(path: Path, order: str) -> list[Sample]:
    with reading(path, "UTF-8 CSV (in Excel, save as 'CSV UTF-8')"):
        rows = read_rows(path.read_text(encoding="utf-8-sig"), _is_header)
        if rows is None:
            raise InputError("has no header with image, and yaw, pitch, roll or qx, qy, qz, qw")
        rig, numbers = rig_in(path.parent), Numbers()
        samples, labelled = [], []
        for row in rows:
            picture, depth = _file(path, row, _PICTURE), _file(path, row, ("depth",))
            if not (picture or depth):
                raise InputError(f"line {row.line}: names no image")
            box, position = (_group(row, columns, numbers) for columns in (_BOX, _POSITION))
            if box is not None and min(box[2:]) <= 0:
                raise InputError(f"line {row.line}: the box needs a positive w and h")
            if position is not None and position[2] <= 0:
                raise InputError(f"line {row.line}: z_mm must be positive")
            labelled.append(_rotation(row, numbers, order))
            corners = None if box is None else (box[0], box[1], box[2], box[3])
            label = rig_label(rig, picture is not None, labelled[-1], position, corners)
            name, subject = str(picture or depth), _person(row.cells.get("subject"))
            load = partial(rig.frame, picture, depth, name)
            samples.append(Sample(name, load, [label], subject, row.cells.get("video")))
        if len(rows) >= 10 and 0 < abs(rotations.to_euler(np.array(labelled), order)).max() < np.pi:
            raise InputError("no angle is above 3.14, so they look like radians; give degrees")
        return samples


def _person(name: str | None) -> str | None:
    """One person spelt in two ways would be on both sides of a split."""
    return name and " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def _file(table: Path, row: Row, columns: tuple[str, ...]) -> Path | None:
    name = next((row.cells[column] for column in columns if column in row.cells), None)
    if name is None:
        return None
    for form in ("NFC", "NFD"):  # macOS spells accents in file names differently
        if (path := table.parent / unicodedata.normalize(form, name.replace("\\", "/"))).is_file():
            return path
    raise InputError(f"line {row.line}: there is no file '{name}' in {table.parent}")


def _group(row: Row, columns: tuple[str, ...], numbers: Numbers) -> Array | None:
    if not any(column in row.cells for column in columns):
        return None
    return np.array([numbers.read(row, column) for column in columns])


def _rotation(row: Row, numbers: Numbers, order: str) -> Array:
    if (quaternion := _group(row, _QUATERNION, numbers)) is not None:
        if abs(np.linalg.norm(quaternion) - 1) > 0.05:
            raise InputError(f"line {row.line}: the quaternion does not have length 1")
        return rotations.from_quaternion(quaternion)
    angles = [numbers.read(row, column) for column in _ANGLES]
    if max(map(abs, angles)) > 360:
        raise InputError(f"line {row.line}: an angle is beyond 360 degrees")
    return rotations.from_euler(angles, order)
