"""The one crop function, which serves training, evaluation and inference."""

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from headwise.arrays import Array, Box

Stretch: TypeAlias = tuple[float, float, float, float]
"""A 2x2 matrix, row by row: how a camera distorts a small patch off its axis."""

NO_STRETCH: Stretch = (1.0, 0.0, 0.0, 1.0)


class Region(NamedTuple):
    """A square in a picture. Whole coordinates are pixel centres, as in OpenCV."""

    x: float
    y: float
    side: float
    angle: float = 0.0  # radians, clockwise
    stretch: Stretch = NO_STRETCH

    @classmethod
    def around(cls, box: Box, margin: float = 1.0) -> "Region":
        x, y, w, h = box
        return cls(x + (w - 1) / 2, y + (h - 1) / 2, max(w, h) * margin)

    def scaled(self, factor: float) -> "Region":
        """The same square in a resized picture."""
        x, y = (self.x + 0.5) * factor - 0.5, (self.y + 0.5) * factor - 0.5
        return self._replace(x=x, y=y, side=self.side * factor)

    def box(self) -> Box:
        """Of the square set upright."""
        return self.x + 0.5 - self.side / 2, self.y + 0.5 - self.side / 2, self.side, self.side

    def axes(self) -> Stretch:
        """The matrix from offsets inside the square, in sides, to offsets in pixels."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        a, b, c, d = self.stretch
        return a * cos + b * sin, b * cos - a * sin, c * cos + d * sin, d * cos - c * sin

    def to_picture(self, u: float, v: float) -> tuple[float, float]:
        a, b, c, d = self.axes()
        return self.x + a * u + b * v, self.y + c * u + d * v

    def from_picture(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d = self.axes()
        x, y, determinant = x - self.x, y - self.y, a * d - b * c
        return (d * x - b * y) / determinant, (a * y - c * x) / determinant


def to_grey(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def crop(
    image: Array, region: Region, size: int, *, fill: float | None = None, nearest: bool = False
) -> Array:
    """Resample a region of a grey, RGB or depth picture to one `size` x `size` channel.

    Beyond the picture the edge is repeated, or `fill` is used. `nearest` is for depth, where a
    blend of a head and the wall behind it would be a surface that is not there.
    """
    a, b, c, d = region.axes()
    height, width = image.shape[:2]
    step = region.side / size
    reach_x, reach_y = (abs(a) + abs(b)) / 2 + step + 2, (abs(c) + abs(d)) / 2 + step + 2
    left = min(max(int(region.x - reach_x), 0), width - 1)
    top = min(max(int(region.y - reach_y), 0), height - 1)
    right, bottom = max(int(region.x + reach_x), left), max(int(region.y + reach_y), top)
    patch = to_grey(image[top : bottom + 1, left : right + 1])
    x, y, scale = region.x - left, region.y - top, 1.0
    # Shrinking by area before and after the warp keeps fine detail from aliasing.
    while not nearest and step * scale > 2.6 and min(patch.shape) > 1:
        rows, columns = patch.shape[0] // 2, patch.shape[1] // 2
        patch = cv2.resize(
            patch[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA
        )
        x, y, scale = (x - 0.5) / 2, (y - 0.5) / 2, scale / 2
    fine = size * 2 if step > 1.1 and not nearest else size
    unit, middle = scale / fine, (fine - 1) / 2
    a, b, c, d = a * unit, b * unit, c * unit, d * unit
    warped = cv2.warpAffine(
        patch,
        np.array(((a, b, x - (a + b) * middle), (c, d, y - (c + d) * middle))),
        (fine, fine),
        flags=cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR),
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=(float(fill or 0),),
    )
    if fine == size:
        return warped
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA)
