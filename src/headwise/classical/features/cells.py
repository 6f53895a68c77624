"""Histograms over square cells, for HOG and LBP."""

from functools import lru_cache

import numpy as np

from headwise.arrays import Array
from headwise.errors import UsageError


def cells_across(size: int, cell: int) -> int:
    if cell < 1 or size % cell:
        raise UsageError(f"cells of {cell} pixels do not tile a patch of {size}")
    return size // cell


@lru_cache(maxsize=8)
def _first_bins(size: int, cell: int, bins: int) -> Array:
    index = np.arange(size) // cell
    return (index[:, None] * cells_across(size, cell) + index) * bins


def cell_histograms(codes: Array, cell: int, bins: int, weights: Array | None = None) -> Array:
    """(cells, cells, bins) from a square of bin numbers."""
    count = len(codes) // cell
    index = (_first_bins(len(codes), cell, bins) + codes).ravel()
    votes = None if weights is None else weights.ravel()
    return np.bincount(index, votes, count * count * bins).reshape(count, count, bins)
