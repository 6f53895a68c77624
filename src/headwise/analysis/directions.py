"""The direction of a nose, and the one that a person holds most."""

import numpy as np

from headwise.arrays import Array

AHEAD = np.array((0.0, 0.0, -1.0))  # usual, for a head whose face has not been seen
_KERNEL_RAD = np.radians(8.0)
_SEEDS, _SHIFTS = 200, 12


def noses(matrices: Array) -> Array:
    return -matrices[..., 2]


def degrees_between(directions: Array, other: Array) -> Array:
    return np.degrees(np.arccos((directions @ other).clip(-1, 1)))


def closeness(directions: Array, other: Array) -> Array:
    """One at `other`, and falling off like a Gaussian about it."""
    return np.exp((directions @ other.T - 1) / _KERNEL_RAD**2)


def usual_direction(directions: Array, seconds: Array) -> Array:
    """The mode, by mean shift: unlike a mean or a median, long looks elsewhere do not move it."""
    if not len(directions):
        return AHEAD
    elapsed = seconds.cumsum()
    seeds = directions[np.searchsorted(elapsed, (np.arange(_SEEDS) + 0.5) / _SEEDS * elapsed[-1])]
    near = seeds[closeness(seeds, seeds).sum(axis=1).argmax()]
    for _ in range(_SHIFTS):
        pull = (seconds * closeness(directions, near)) @ directions + 1e-3 * near
        near = pull / np.linalg.norm(pull)
    return near
