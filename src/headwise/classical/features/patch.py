"""The face patch that every descriptor reads."""

from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.depth.relief import depth_crop, middle_depth
from headwise.geometry.crop import Region, crop

GREY_SIZE, DEPTH_SIZE = 90, 64
BACKGROUND_MM = 150.0  # behind the middle of the face


class Patch(NamedTuple):
    """A square cut around one face.

    Attributes:
        grey: 2D, of any size.
        depth_mm: the same square in millimetres; zero where unknown.
        span_rad: the angle that the patch's width covers, if a camera is known.
    """

    grey: Array | None = None
    depth_mm: Array | None = None
    span_rad: float | None = None


def cut_patch(
    image: Array | None, depth_mm: Array | None, region: Region, focal_px: float | None = None
) -> Patch:
    """`depth_mm` is registered to `image`."""
    return Patch(
        None if image is None else crop(image, region, GREY_SIZE),
        None if depth_mm is None else depth_crop(depth_mm, region, DEPTH_SIZE),
        region.side / focal_px if focal_px else None,
    )


def resized(pixels: Array, width: int, height: int) -> Array:
    shrinks = pixels.shape[1] > width
    return cv2.resize(
        pixels, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )


def head_only(depth_mm: Array) -> tuple[Array, Array]:
    """Depth relative to the middle of the face, and where that is known and not background."""
    relative = depth_mm.astype(np.float32) - middle_depth(depth_mm)
    return relative, (depth_mm > 0) & (relative < BACKGROUND_MM)


def filled_surface(depth_mm: Array) -> Array:
    """Relative depth without holes, which would be edges; the background is one flat plane."""
    relative, head = head_only(depth_mm)
    parts: Array = cv2.connectedComponents((~head).astype(np.uint8), connectivity=4)[1]
    open_to_border = np.zeros(parts.max() + 1, bool)
    open_to_border[np.concatenate((parts[0], parts[-1], parts[:, 0], parts[:, -1]))] = True
    surface = np.where(head, np.maximum(relative, -BACKGROUND_MM), np.float32(BACKGROUND_MM))
    holes = ~head & ~open_to_border[parts]
    if holes.any():
        known = head.astype(np.float32)
        layers = cv2.merge((surface * known, known))
        near = cv2.blur(layers, (3, 3)) + 1e-2 * cv2.blur(layers, (9, 9))
        near += 1e-4 * cv2.blur(layers, (33, 33))
        surface[holes] = near[holes, 0] / np.maximum(near[holes, 1], 1e-12)
    return surface
