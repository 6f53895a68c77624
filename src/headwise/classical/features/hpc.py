"""Head point cloud: principal directions of the nearest part of the face (Saeed et al. 2015)."""

import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor
from headwise.classical.features.patch import Patch
from headwise.depth.relief import middle_depth
from headwise.geometry.face import REGION_SIDE_MM


class Hpc(Descriptor):
    """Three eigenvectors, the longest axis first, each with its largest part positive.

    The nearest point is the second percentile, so that a flying pixel cannot be it. Axes are
    those of the line of sight. A patch without `span_rad` is taken to be as wide as a face.

    Args:
        range_mm: points this far behind the nearest one are used.
    """

    needs_depth = True

    def __init__(self, range_mm: float = 50.0) -> None:
        self.range_mm = range_mm

    def compute(self, pixels: Array, patch: Patch) -> Array:
        known = pixels[pixels > 0]
        if len(known) < 3:
            return np.zeros(9)
        nearest = float(np.partition(known, len(known) // 50)[len(known) // 50])
        rows, columns = np.nonzero(
            (pixels > max(nearest - 15, 0)) & (pixels <= nearest + self.range_mm)
        )
        height, width = pixels.shape
        step = (patch.span_rad or REGION_SIDE_MM / (middle_depth(pixels) or nearest)) / width
        z = pixels[rows, columns].astype(float)
        points = np.array(
            ((columns - (width - 1) / 2) * step * z, (rows - (height - 1) / 2) * step * z, z)
        )
        points -= points.mean(1, keepdims=True)
        axes = np.linalg.eigh(points @ points.T)[1].T[::-1]
        return axes * np.sign(axes[np.arange(3), abs(axes).argmax(1)])[:, None]
