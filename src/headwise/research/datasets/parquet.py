"""Parquet files whose `image` column holds encoded pictures."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pyarrow import parquet

from headwise.arrays import Box
from headwise.errors import InputError, reading
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.boxes import intersection, overlap
from headwise.geometry.face import region_from_eyes
from headwise.io.images import read_image
from headwise.research.datasets.sample import Label, Sample


def read_parquet(path: Path) -> list[Sample]:
    """One face a row, a list of them in `faces`, or neither for pictures of nobody."""
    with reading(path, "a Parquet data set"), parquet.ParquetFile(path) as file:
        if "image" not in file.schema_arrow.names:
            raise InputError("has no 'image' column")
        rows = (row for batch in file.iter_batches(2048) for row in batch.to_pylist())
        return [_sample(row, path, number) for number, row in enumerate(rows)]


def _sample(row: dict[str, Any], path: Path, number: int) -> Sample:
    name = f"{path.name}:{row.get('name', number)}"
    single = "qw" in row
    subject = row.get("subject")
    if subject is None and "name" in row:  # unrelated photographs
        subject = name
    labels = [_label(face, name) for face in ([row] if single else row.get("faces") or [])]
    ignore = _boxes(row, "ignore")
    return Sample(
        name,
        partial(_frame, row["image"], name),
        labels + _faces_without_pose(row, labels, ignore),
        None if subject is None else str(subject),
        str(row["sequence"]) if "sequence" in row else None,
        ignore,
        complete=not single or "pan" in row,
        heads=_boxes(row, "heads"),
    )


def _faces_without_pose(row: dict[str, Any], posed: list[Label], ignore: list[Box]) -> list[Label]:
    """Further `boxes`, and doubtful faces that fill part of one of the `heads`."""
    heads, taken = _boxes(row, "heads"), [label.box for label in posed if label.box]
    in_heads = [
        box
        for box in ignore
        if box not in heads
        and any(
            intersection(box, head) > 0.7 * box[2] * box[3] and overlap(box, head) > 0.2
            for head in heads
        )
    ]
    boxes = _boxes(row, "boxes") + in_heads
    return [Label(box=box) for box in boxes if all(overlap(box, other) < 0.25 for other in taken)]


def _boxes(row: dict[str, Any], column: str) -> list[Box]:
    return [box for face in row.get(column) or [] if (box := _box(face))]


def _frame(content: bytes, name: str) -> Frame:
    return Frame(read_image(io.BytesIO(content), name), source=name)


def _box(face: dict[str, Any]) -> Box | None:
    return None if face.get("w") is None else (face["x"], face["y"], face["w"], face["h"])


def _label(face: dict[str, Any], name: str) -> Label:
    if face.get("qw") is None:
        return Label(box=_box(face))
    quaternion = np.array([face[key] for key in ("qx", "qy", "qz", "qw")], float)
    if not abs(np.linalg.norm(quaternion) - 1) < 0.05:
        raise InputError(f"{name}: the quaternion {quaternion} does not have length 1")
    rotation, region, to_biwi = rotations.from_quaternion(quaternion), None, None
    if "radius" in face:
        region = region_from_eyes(
            face["eyes_x"] - 0.5, face["eyes_y"] - 0.5, face["radius"], rotation
        )
    if "biwi_yaw" in face:
        angles = [face[f"biwi_{angle}"] for angle in ("yaw", "pitch", "roll")]
        to_biwi = rotations.from_euler(angles, "biwi") @ rotation.T
    return Label(rotation, _box(face), None, region, face.get("spread_deg") or 0.0, to_biwi)
