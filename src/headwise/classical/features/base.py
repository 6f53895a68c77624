"""What makes a descriptor a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from headwise.arrays import Array
from headwise.classical.features.patch import Patch
from headwise.errors import InputError
from headwise.geometry.crop import to_grey


class Descriptor(TransformerMixin, BaseEstimator):
    """Turns face patches, given as `Patch` or as plain 2D arrays of any size, into rows."""

    needs_depth: ClassVar[bool] = False

    def compute(self, pixels: Array, patch: Patch) -> Array:
        raise NotImplementedError

    def describe(self, patch: Patch | Array) -> Array:
        if not isinstance(patch, Patch):
            patch = Patch(depth_mm=patch) if self.needs_depth else Patch(to_grey(patch))
        pixels = patch.depth_mm if self.needs_depth else patch.grey
        if pixels is None or pixels.ndim != 2:
            kind = "depth" if self.needs_depth else "grey"
            raise InputError(f"{type(self).__name__} needs a 2D {kind} patch")
        if pixels.dtype not in (np.uint8, np.uint16, np.float32):
            pixels = pixels.astype(np.float32)
        return self.compute(pixels, patch).astype(np.float32, copy=False).ravel()

    def fit(self, X: object, y: object = None) -> Self:
        return self

    def transform(self, X: Iterable[Patch | Array]) -> Array:
        patches = list(X)
        if not patches:
            raise InputError("there are no patches to describe")
        rows = np.empty((len(patches), len(self.describe(patches[0]))), np.float32)
        for row, patch in zip(rows, patches, strict=True):
            row[:] = self.describe(patch)
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def standardised(values: Array) -> Array:
    """Zero mean and unit deviation along the last axis; zeros where all are equal."""
    centred = values - values.mean(-1, keepdims=True)
    squares = np.einsum("...i,...i", centred, centred)[..., None]
    return centred / np.sqrt(squares / (values.shape[-1] - 1) + 1e-6)
