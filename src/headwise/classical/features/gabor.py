"""Cell medians of Gabor filter responses (Saeed et al. 2015)."""

from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor, standardised
from headwise.classical.features.cells import cells_across
from headwise.classical.features.patch import Patch, resized


class Gabor(Descriptor):
    """2800 values: 2 wavelengths x 7 angles x 2 widths, and 100 cells for each.

    The response is the magnitude of the complex filter on the patch less its mean. The paper gives
    no wavelengths or widths; these are in pixels.

    Args:
        size: the patch is resized to this many pixels a side.
        cell: a cell's side in pixels, which must divide `size`.
        wavelengths: of the carriers.
        angles: how many directions, over half a turn.
        widths: the standard deviations of the envelopes.
    """

    def __init__(
        self,
        size: int = 100,
        cell: int = 10,
        wavelengths: tuple[float, ...] = (5.0, 10.0),
        angles: int = 7,
        widths: tuple[float, ...] = (2.5, 5.0),
    ) -> None:
        self.size, self.cell = size, cell
        self.wavelengths, self.angles, self.widths = wavelengths, angles, widths

    def compute(self, pixels: Array, patch: Patch) -> Array:
        count, cell = cells_across(self.size, self.cell), self.cell
        magnitudes = self.responses(pixels).reshape(-1, count, cell, count, cell)
        cells = np.sort(magnitudes.swapaxes(2, 3).reshape(-1, count * count, cell * cell))
        medians = (cells[..., (cell * cell - 1) // 2] + cells[..., cell * cell // 2]) / 2
        return standardised(np.sqrt(medians))

    def responses(self, pixels: Array) -> Array:
        """The magnitude of every filter's response.

        Args:
            pixels: a grey patch.

        Returns:
            (filters, size, size), ordered by wavelength, then angle, then width.
        """
        wavelengths, widths = (tuple(np.atleast_1d(v)) for v in (self.wavelengths, self.widths))
        margin = round(2 * max(widths))
        pixels = resized(pixels.astype(np.float32), self.size, self.size)
        padded = np.pad(pixels - pixels.mean(), margin, "symmetric")
        inside = (slice(margin, margin + self.size),) * 2
        # A Gabor filter's magnitude is that of the picture times its carrier, blurred.
        return np.array(
            [
                cv2.magnitude(*(cv2.GaussianBlur(part, (0, 0), w)[inside] for part in waves))
                for waves in _carriers(len(padded), wavelengths, self.angles) * padded
                for w in widths
            ]
        )


@lru_cache(maxsize=4)
def _carriers(size: int, wavelengths: tuple[float, ...], angles: int) -> Array:
    """(wavelengths x angles, cosine and sine, size, size)."""
    x, y = np.meshgrid(np.arange(size), np.arange(size))
    phases = [
        2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength
        for wavelength, angle in product(wavelengths, np.arange(angles) * np.pi / angles)
    ]
    return np.stack((np.cos(phases), np.sin(phases)), 1).astype(np.float32)
