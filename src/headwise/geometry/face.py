"""Proportions of an average face: how its eyes, box and crop follow from its pose.

The face region is a square that turns with the head's twist and keeps its size at any yaw and
pitch. Rotations here are relative to the line of sight. The constants are least-squares fits to
the boxes of the training photographs, whose head radius is 100 mm on the ICT mean face.
"""

import math

import numpy as np

from headwise.arrays import Array, Box
from headwise.geometry.crop import Region
from headwise.geometry.rotations import twist

HEAD_RADIUS_MM = 100.0
REGION_SIDE_MM = 190.0
EYES_BEHIND_SURFACE_MM = 10.0  # behind the median depth of the middle of the face
CENTRE_FROM_EYES_MM = np.array((0.0, 30.0, 36.0))
HEAD_SIDE_MM = 330.0  # of the square that holds a whole head, from any side
_HEAD_FROM_FACE_MM = np.array((0.0, 0.0, 70.0)) - CENTRE_FROM_EYES_MM
_HALF_AXES = np.array((76.0, 90.0, 72.0)) / REGION_SIDE_MM  # of the ellipsoid that a box bounds


def region_from_eyes(eyes_x: float, eyes_y: float, radius_px: float, rotation: Array) -> Region:
    px_per_mm = radius_px / HEAD_RADIUS_MM
    dx, dy, _ = (rotation @ CENTRE_FROM_EYES_MM * px_per_mm).tolist()
    return Region(eyes_x + dx, eyes_y + dy, REGION_SIDE_MM * px_per_mm, twist(rotation))


def head_region(face: Region, rotation: Array) -> Region:
    """The square about the whole head. It does not turn: from behind, twist has no meaning."""
    px_per_mm = face.side / REGION_SIDE_MM
    dx, dy, _ = (rotation @ _HEAD_FROM_FACE_MM * px_per_mm).tolist()
    return Region(face.x + dx, face.y + dy, HEAD_SIDE_MM * px_per_mm)


def face_region(head: Region, rotation: Array) -> Region:
    """The inverse of `head_region`."""
    px_per_mm = head.side / HEAD_SIDE_MM
    dx, dy, _ = (rotation @ _HEAD_FROM_FACE_MM * px_per_mm).tolist()
    return Region(head.x - dx, head.y - dy, REGION_SIDE_MM * px_per_mm, twist(rotation))


def _half_extents(rotation: Array) -> tuple[float, float]:
    across, down, _ = (rotation * _HALF_AXES).tolist()
    return math.hypot(*across), math.hypot(*down)


def region_from_box(box: Box, rotation: Array) -> Region:
    side = max(box[2:]) / (2 * max(_half_extents(rotation)))
    return Region.around(box)._replace(side=side, angle=twist(rotation))


def mm_per_pixel(boxes: Array, rotations: Array) -> Array:
    """The scale of `region_from_box`, for (n, 4) boxes and (n, 3, 3) rotations."""
    halves = np.sqrt(rotations[:, :2] ** 2 @ _HALF_AXES**2)
    return REGION_SIDE_MM * 2 * np.maximum(*halves.T) / np.maximum(boxes[:, 2], boxes[:, 3])


def box_of(region: Region, rotation: Array) -> Box:
    half_w, half_h = _half_extents(rotation)
    half_w *= region.side
    half_h *= region.side
    return region.x + 0.5 - half_w, region.y + 0.5 - half_h, 2 * half_w, 2 * half_h
