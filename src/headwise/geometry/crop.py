"""The one crop function, which serves training, evaluation and inference."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array, Box

type Stretch = tuple[float, float, float, float]
"""A 2x2 matrix, row by row: how a wide lens distorts a crop."""

NO_STRETCH: Stretch = (1.0, 0.0, 0.0, 1.0)


class Region(NamedTuple):
    """A square in a picture. Whole coordinates are pixel centres, as in OpenCV."""

    x: float
    y: float
    side: float
    angle: float = 0.0  # radians, clockwise
    stretch: Stretch = NO_STRETCH

    @classmethod
    def around(cls, box: Box, margin: float = 1.0) -> Region:
        x, y, w, h = box
        return cls(x + (w - 1) / 2, y + (h - 1) / 2, max(w, h) * margin)

    def scaled(self, factor: float) -> Region:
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


def _shrunk(patch: Array, factor: int) -> tuple[Array, int]:
    """Grey and smaller by a power of two, and the step between the rows that were read.

    Averaging keeps fine detail from aliasing, but reading every row of a large face would take
    longer than the network does.
    """
    if factor == 1:
        return to_grey(patch), 1
    rows, columns = patch.shape[0] // factor, patch.shape[1] // factor
    row_step = max(factor // 4, 2) if factor > 2 else 1
    grey = to_grey(patch[: rows * factor : row_step, : columns * factor])
    if factor > 4:
        grey = cv2.resize(grey, (2 * columns, 2 * rows))
    return cv2.resize(grey, (columns, rows)), row_step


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
    patch = image[top : bottom + 1, left : right + 1]
    x, y, factor = region.x - left, region.y - top, 1
    while not nearest and step > 2.6 * factor and min(patch.shape[:2]) >= 2 * factor:
        factor *= 2
    patch, row_step = _shrunk(patch, factor)
    x, y = (x - (factor - 1) / 2) / factor, (y - (factor - row_step) / 2) / factor
    # What shrinking by powers of two leaves over is sampled twice as finely, and then averaged.
    fine = size * 2 if step > 1.1 * factor and not nearest else size
    unit, middle = 1 / (factor * fine), (fine - 1) / 2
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


def sketch(image: Array, region: Region, size: int) -> Array:
    """`crop` from four samples a pixel, whatever the region's size: quicker, and noisier."""
    a, b, c, d = (side / (2 * size) for side in region.axes())
    middle = size - 0.5
    warp = np.array(((a, b, region.x - (a + b) * middle), (c, d, region.y - (c + d) * middle)))
    far_apart = region.side > 4 * size  # then blending would only fetch twice the rows
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if far_apart else cv2.INTER_LINEAR)
    sparse = cv2.warpAffine(image, warp, (2 * size,) * 2, None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(to_grey(sparse), (size, size), interpolation=cv2.INTER_AREA)
