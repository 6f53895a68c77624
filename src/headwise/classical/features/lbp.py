"""Local binary patterns (Ojala et al. 1996), on grey or on depth."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor
from headwise.classical.features.cells import cell_histograms
from headwise.classical.features.patch import Patch, filled_surface, resized

_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def lbp_codes(pixels: Array) -> Array:
    """Bit p is set where the centre exceeds neighbour p, clockwise from the top left."""
    height, width = pixels.shape
    padded = cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    codes = np.zeros(pixels.shape, np.uint8)
    for top, left in reversed(_NEIGHBOURS):
        codes += codes
        codes += (pixels > padded[top : top + height, left : left + width]).view(np.uint8)
    return codes


class Lbp(Descriptor):
    """The share of codes in equal ranges, for each cell: 3200 values at Saeed's settings.

    Args:
        size: the patch is resized to this many pixels a side.
        cell: a cell's side in pixels, which must divide `size`.
        bins: the ranges that the 256 codes are counted in.
    """

    def __init__(self, size: int = 200, cell: int = 10, bins: int = 8) -> None:
        self.size, self.cell, self.bins = size, cell, bins

    def compute(self, pixels: Array, patch: Patch) -> Array:
        codes = lbp_codes(resized(pixels, self.size, self.size))
        ranges = cv2.LUT(codes, (np.arange(256) * self.bins // 256).astype(np.uint8))
        return cell_histograms(ranges, self.cell, self.bins) / self.cell**2


class DepthLbp(Lbp):
    """`Lbp` of a depth patch, with its holes filled and its background flat.

    Args:
        size: the patch is resized to this many pixels a side.
        cell: a cell's side in pixels, which must divide `size`.
        bins: the ranges that the 256 codes are counted in.
    """

    needs_depth = True

    def compute(self, pixels: Array, patch: Patch) -> Array:
        return super().compute(filled_surface(pixels), patch)
