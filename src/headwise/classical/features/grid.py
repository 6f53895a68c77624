"""The normalised grid of mean intensities (Selim et al. 2015)."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor, standardised
from headwise.classical.features.patch import Patch
from headwise.errors import UsageError


def _local_contrast(means: Array) -> Array:
    sigma = len(means) / 8
    detail = means - cv2.GaussianBlur(means, (0, 0), sigma)
    energy = cv2.GaussianBlur(detail * detail, (0, 0), sigma)
    return detail / np.sqrt(energy + 0.1 * energy.mean() + 1e-6)


def _ranks(means: Array) -> Array:
    from scipy.stats import rankdata  # slow to import

    return rankdata(means)


def _retinex(means: Array) -> Array:
    logs = np.log(np.maximum(means, 0) + 0.05 * abs(means).mean() + 1e-6)
    return logs - cv2.GaussianBlur(logs, (0, 0), len(means) / 6)


LIGHT_NORMALISATIONS = {
    "standard": lambda means: means,  # the paper's: zero mean and unit deviation alone
    "rank": _ranks,  # histogram equalisation: the same under any change of tone
    "retinex": _retinex,  # divides out slow changes of light
    "local-contrast": _local_contrast,
}


class IntensityGrid(Descriptor):
    """Selim's grid of mean intensities, with zero mean and unit deviation: 225 values.

    Args:
        cells: across and down.
        light: applied first: `standard` (nothing), `rank`, `retinex` or `local-contrast`.
    """

    def __init__(self, cells: int = 15, light: str = "standard") -> None:
        self.cells, self.light = cells, light

    def compute(self, pixels: Array, patch: Patch) -> Array:
        if self.light not in LIGHT_NORMALISATIONS:
            known = ", ".join(LIGHT_NORMALISATIONS)
            raise UsageError(f"unknown light normalisation '{self.light}': choose from {known}")
        size = (self.cells, self.cells)
        means = cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        return standardised(LIGHT_NORMALISATIONS[self.light](means).ravel())
