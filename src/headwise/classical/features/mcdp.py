"""Multi-scale comparative depth patches (Saeed et al. 2015)."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor, standardised
from headwise.classical.features.patch import BACKGROUND_MM, Patch, head_only


class Mcdp(Descriptor):
    """Standardised mean depth in the cells of four grids of (columns, rows): 512 values.

    Means skip missing depth and the background; a cell with nothing else counts as background.

    Args:
        grids: (columns, rows) of each scale.
    """

    needs_depth = True

    def __init__(
        self, grids: tuple[tuple[int, int], ...] = ((16, 20), (10, 12), (7, 8), (4, 4))
    ) -> None:
        self.grids = grids

    def compute(self, pixels: Array, patch: Patch) -> Array:
        relative, head = head_only(pixels)
        known = head.astype(np.float32)
        layers = cv2.merge(((relative - BACKGROUND_MM) * known, known))
        scales = []
        for grid in self.grids:
            sums, counts = (
                cv2.resize(layers, tuple(grid), interpolation=cv2.INTER_AREA).reshape(-1, 2).T
            )
            scales.append(standardised(sums / np.maximum(counts, 1e-6)))
        return np.concatenate(scales)
