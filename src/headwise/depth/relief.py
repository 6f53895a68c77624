"""Depth as bytes that a network can read, alike at any distance and before any background."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry.crop import Region, crop

_FAR_MM = 30_000.0
_NEIGHBOURHOOD = np.ones((7, 7), np.uint8)


def middle_depth(patch_mm: Array) -> float:
    """The median of what was measured in the central half; zero if nothing was."""
    rows, columns = patch_mm.shape
    middle = patch_mm[rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
    known = middle[middle > 0]
    return float(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else 0.0


def depth_crop(depth_mm: Array, region: Region, size: int) -> Array:
    return crop(depth_mm, region, size, fill=0, nearest=True)


def face_relief(patch_mm: Array) -> Array:
    """A face crop: nearer is brighter, and holes look like the far background."""
    relief = 160 - (patch_mm.astype(np.float32) - middle_depth(patch_mm)) * 0.9
    return (np.clip(relief, 0, 255) * (patch_mm > 0)).astype(np.uint8)


def depth_view(depth_mm: Array, region: Region, size: int) -> Array:
    return face_relief(depth_crop(depth_mm, region, size))


def scene_relief(depth_mm: Array) -> Array:
    """A pyramid level: how far each pixel lies behind the nearest one around it."""
    depth = np.where(depth_mm > 0, depth_mm, _FAR_MM).astype(np.float32)
    behind = cv2.convertScaleAbs(depth - cv2.erode(depth, _NEIGHBOURHOOD), alpha=1.7)
    return np.where(depth_mm > 0, behind, 255).astype(np.uint8)


def depth_levels(depth_mm: Array, sizes: list[tuple[int, int]]) -> list[Array]:
    nearest = cv2.INTER_NEAREST_EXACT
    return [scene_relief(cv2.resize(depth_mm, size, interpolation=nearest)) for size in sizes]
