"""Every frame's poses, small enough for a page. `static/tracks.js` reads them."""

import base64
import zlib
from typing import Any

import numpy as np

from headwise.analysis.presence import frame_ends
from headwise.arrays import Array
from headwise.poses.table import PoseTable
from headwise.reports.drawing import axis_points

_TIME_UNIT_S, _ANGLE_UNIT_DEG, _AXIS_UNIT_FACES = 1e-4, 0.1, 1 / 64


def packed(values: Array, unit: float = 1) -> dict[str, Any]:
    """The steps from value to value, with the sign in the lowest bit, a byte plane at a time."""
    steps: Array = np.diff(np.rint(np.nan_to_num(values) / unit).astype(np.int64), prepend=0)
    folded = ((steps << 1) ^ (steps >> 63)).astype("<u8")
    width = (int(folded.max(initial=1)).bit_length() + 7) // 8
    planes = folded.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes()
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # noise has no longer repeats to search for
    text = base64.b64encode(packer.compress(planes) + packer.flush()).decode()
    return {"bytes": text, "count": len(values), "unit": unit}


def packed_poses(source: PoseTable, people: list[PoseTable]) -> dict[str, Any]:
    """The frames of one video, and the rows of its people one after another."""
    frames = np.concatenate([person["frame"] for person in people])
    angles = np.concatenate([person.angles for person in people])
    boxes = np.concatenate([person.boxes for person in people])
    axes = np.concatenate([axis_points(person.line_of_sight_rotations) for person in people])
    made = source.provenance.size
    extent = np.nan_to_num(boxes[:, :2] + boxes[:, 2:]).max(axis=0) * 1.1 + 1
    return {
        "frames": packed(source.frames),
        "times": packed(source.frame_times, _TIME_UNIT_S),
        "ends": packed(frame_ends(source), _TIME_UNIT_S),
        "places": packed(np.searchsorted(source.frames, frames)),
        "angles": [packed(column, _ANGLE_UNIT_DEG) for column in angles.T],
        "outlines": [
            *map(packed, boxes.T),
            *(packed(column, _AXIS_UNIT_FACES) for column in axes.reshape(-1, 8).T),
        ],
        "size": made or extent.tolist(),
        "sized": bool(made),
    }
