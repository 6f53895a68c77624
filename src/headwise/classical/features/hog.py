"""Histograms of oriented gradients (Dalal and Triggs 2005), on grey or on depth."""

from functools import lru_cache

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor
from headwise.classical.features.cells import cell_histograms
from headwise.classical.features.patch import Patch, filled_surface, resized
from headwise.errors import UsageError

_STEPS_PER_BIN = 8  # votes are shared between two bins in steps this fine


class Hog(Descriptor):
    """Sobel gradients and overlapping blocks of 2x2 cells: 2592 values at Saeed's settings.

    The paper leaves open `signed` and `norm` (`l2`, `l2-hys` or `l1-sqrt`). Bin k is centred on
    k + 0.5 bin widths, clockwise from the x axis.

    Args:
        size: the patch is resized to this many pixels a side.
        cell: a cell's side in pixels, which must divide `size`.
        bins: of gradient direction.
        signed: tell opposite directions apart.
        norm: of each block.
    """

    def __init__(
        self,
        size: int = 200,
        cell: int = 20,
        bins: int = 8,
        signed: bool = True,
        norm: str = "l2",
    ) -> None:
        self.size, self.cell, self.bins, self.signed, self.norm = size, cell, bins, signed, norm

    def compute(self, pixels: Array, patch: Patch) -> Array:
        pixels = resized(pixels.astype(np.float32), self.size, self.size)
        magnitude, angle = cv2.cartToPolar(cv2.Sobel(pixels, -1, 1, 0), cv2.Sobel(pixels, -1, 0, 1))
        sharing = _sharing(self.bins, self.signed)
        steps = (angle * np.float32((len(sharing) - 1) / (2 * np.pi)) + 0.5).astype(np.int32)
        cells = cell_histograms(steps, self.cell, len(sharing), magnitude) @ sharing
        blocks = np.concatenate((cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]), 2)
        if self.norm == "l1-sqrt":
            return np.sqrt(blocks / (blocks.sum(2, keepdims=True) + 1))
        if self.norm not in ("l2", "l2-hys"):
            raise UsageError(f"unknown block norm '{self.norm}': choose l2, l2-hys or l1-sqrt")
        blocks /= np.linalg.norm(blocks, axis=2, keepdims=True) + 1
        if self.norm == "l2-hys":
            blocks = np.minimum(blocks, 0.2)
            blocks /= np.linalg.norm(blocks, axis=2, keepdims=True) + 1e-6
        return blocks


class DepthHog(Hog):
    """`Hog` of a depth patch, with its holes filled and its background flat.

    Args:
        size: the patch is resized to this many pixels a side.
        cell: a cell's side in pixels, which must divide `size`.
        bins: of gradient direction.
        signed: tell opposite directions apart.
        norm: of each block.
    """

    needs_depth = True

    def compute(self, pixels: Array, patch: Patch) -> Array:
        return super().compute(filled_surface(pixels), patch)


@lru_cache(maxsize=8)
def _sharing(bins: int, signed: bool) -> Array:
    """Each bin's share of a vote, for fine steps round the circle."""
    steps = np.arange(bins * _STEPS_PER_BIN * (1 if signed else 2) + 1) / _STEPS_PER_BIN
    distance = (steps[:, None] - np.arange(bins) - 0.5 + bins / 2) % bins - bins / 2
    return np.maximum(1 - abs(distance), 0)
