"""Our detector: a small network that knows faces of one size, run over a picture pyramid."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.regions import RegionSet
from headwise.neural.runtime import Network
from headwise.stages import Candidate

STRIDE = 8
CELL_CENTRE = 3.5
TYPICAL_SIDE = 18.0  # of a face, in pixels of the level that finds it
_SMALLEST_SIDE = 12.0
_GAP, _GAP_GREY = 8, 128
_MOST_PIXELS = 40_000_000  # of the first level, which a small `min_face` enlarges


class _Level(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def grey_levels(image: Array, sizes: list[tuple[int, int]]) -> list[Array]:
    width, height = sizes[0]
    # Reading every row of a huge frame would cost the most.
    if (step := image.shape[0] // (2 * height)) > 1:
        grey = _resize(to_grey(image[step // 2 :: step]), (2 * width, 2 * height))
    else:
        grey = to_grey(image)
    if grey.shape[1] >= 2 * width and grey.shape[0] > 1:
        grey = _resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    levels = [_resize(grey, sizes[0])]
    cv2.normalize(levels[0], levels[0], 0, 255, cv2.NORM_MINMAX)
    for size in sizes[1:]:
        levels.append(_resize(levels[-1], size))
    return levels


def _resize(grey: Array, size: tuple[int, int]) -> Array:
    # At exactly half size, OpenCV turns a linear resize into its fast mean of four pixels.
    return cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR)


@lru_cache(maxsize=16)
def _layout(width: int, height: int) -> tuple[list[_Level], tuple[int, int]]:
    """The first level, and the smaller ones in a column beside it, so that one run does all."""
    levels = [_Level(0, 0, width, height)]
    left, top = _whole_cells(width + _GAP // 2), 0
    while min(width, height) >= 22:
        width, height = width // 2, height // 2
        levels.append(_Level(left, top, width, height))
        if len(levels) == 3 and left + width + _GAP + width // 2 <= _right(levels[1]) + _GAP:
            left += width + _GAP
        else:
            top += height + _GAP
    bottom = max(level.top + level.height for level in levels)
    return levels, (_whole_cells(bottom), _whole_cells(max(map(_right, levels))))


def _right(level: _Level) -> int:
    return level.left + level.width


def _whole_cells(pixels: int) -> int:
    return -(-pixels // STRIDE) * STRIDE


def in_blocks(picture: Array) -> Array:
    """(1, rows, columns, 16): each 4x4 block of bytes as one position's channels."""
    fours = np.ascontiguousarray(picture).view(np.uint32)
    blocks = fours.reshape(-1, 4, fours.shape[1]).swapaxes(1, 2)
    return np.ascontiguousarray(blocks).view(np.uint8)[None]


class NetworkDetector:
    def __init__(
        self,
        network: Network,
        pyramid: Callable[[Array, list[tuple[int, int]]], list[Array]] = grey_levels,
    ) -> None:
        self._network, self._pyramid = network, pyramid

    def detect(self, picture: Array, min_face: float, least_score: float) -> list[Candidate]:
        """Possible faces, the likeliest first. The pose network has the last word on each."""
        height, width = picture.shape[:2]
        scale = min(_SMALLEST_SIDE / min_face, math.sqrt(_MOST_PIXELS / (width * height)))
        levels, shape = _layout(max(round(width * scale), 1), max(round(height * scale), 1))
        sheet = np.full(shape, _GAP_GREY, np.uint8)
        pixels = self._pyramid(picture, [(level.width, level.height) for level in levels])
        for (left, top, w, h), level_pixels in zip(levels, pixels, strict=True):
            sheet[top : top + h, left : left + w] = level_pixels
        cells = self._network.run(in_blocks(sheet))[0].reshape(6, -1)
        hits = np.flatnonzero(cells[0] > math.log(least_score / (1 - least_score)))
        found, taken = [], RegionSet()
        for (logit, dx, dy, zoom, cos, sin), cell in sorted(
            zip(cells[:, hits].T.tolist(), hits.tolist(), strict=True), reverse=True
        ):
            row, column = divmod(cell, shape[1] // STRIDE)
            x, y = (column + dx) * STRIDE + CELL_CENTRE, (row + dy) * STRIDE + CELL_CENTRE
            for left, top, w, h in levels:
                if -2 <= x - left < w + 1 and -2 <= y - top < h + 1:
                    region = Region(
                        (x - left + 0.5) * width / w - 0.5,
                        (y - top + 0.5) * height / h - 0.5,
                        TYPICAL_SIDE * math.exp(min(max(zoom, -1), 1)) * width / w,
                        math.atan2(sin, cos),
                    )
                    if not taken.holds(region):
                        taken.add(region)
                        found.append(Candidate(region, 1 / (1 + math.exp(-logit))))
                    break
        return found
