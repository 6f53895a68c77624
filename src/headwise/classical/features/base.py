"""What all descriptors share."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from headwise.arrays import Array
from headwise.classical.features.patch import Patch
from headwise.classical.parameters import Parameters
from headwise.errors import InputError
from headwise.geometry.crop import to_grey


class Descriptor(Parameters):
    """Turns face patches, given as `Patch` or as plain 2D arrays of any size, into rows."""

    needs_depth: ClassVar[bool] = False

    def compute(self, pixels: Array, patch: Patch) -> Array:
        raise NotImplementedError

    def describe(self, patch: Patch | Array) -> Array:
        """Describe one patch.

        Args:
            patch: a `Patch`, or a 2D array of any size.

        Returns:
            One row of float32.
        """
        if not isinstance(patch, Patch):
            patch = Patch(depth_mm=patch) if self.needs_depth else Patch(to_grey(patch))
        pixels = patch.depth_mm if self.needs_depth else patch.grey
        if pixels is None or pixels.ndim != 2:
            kind = "depth" if self.needs_depth else "grey"
            raise InputError(f"{type(self).__name__} needs a 2D {kind} patch")
        if pixels.dtype not in (np.uint8, np.uint16, np.float32):
            pixels = pixels.astype(np.float32)
        return self.compute(pixels, patch).astype(np.float32, copy=False).ravel()

    def transform(self, X: Iterable[Patch | Array]) -> Array:
        patches = list(X)
        if not patches:
            raise InputError("there are no patches to describe")
        rows = np.empty((len(patches), len(self.describe(patches[0]))), np.float32)
        for row, patch in zip(rows, patches, strict=True):
            row[:] = self.describe(patch)
        return rows


def standardised(values: Array) -> Array:
    """Zero mean and unit deviation along the last axis; zeros where all are equal."""
    centred = values - values.mean(-1, keepdims=True)
    squares = np.einsum("...i,...i", centred, centred)[..., None]
    return centred / np.sqrt(squares / (values.shape[-1] - 1) + 1e-6)
