"""The poses that a correction to the network was learned on. Elsewhere it is not applied."""

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations

_CELL_DEG = 2.0
_FULL_WITHIN_DEG, _NONE_BEYOND_DEG = 5.0, 20.0  # of the nearest training pose


def seen_poses(network_angles: Array | float) -> Array | None:
    """Rotations, thinned to one a cell; None where no network gives a first estimate."""
    if not isinstance(network_angles, np.ndarray):
        return None
    cells = np.unique(np.rint(network_angles / _CELL_DEG), axis=0)
    return rotations.from_euler(cells * _CELL_DEG).astype(np.float32)


def corrected(network_angles: Array | float, corrections: Array, seen: Array | None) -> Array:
    """Kernel sums that were fitted to a few poses say nothing about the others, so they fade."""
    if seen is None:
        return network_angles + corrections
    traces = rotations.from_euler(network_angles).reshape(-1, 9) @ seen.reshape(-1, 9).T
    nearest_deg = np.degrees(np.arccos(np.clip((traces.max(1) - 1) / 2, -1, 1)))
    weights = np.interp(nearest_deg, (_FULL_WITHIN_DEG, _NONE_BEYOND_DEG), (1, 0))
    return network_angles + weights[:, None] * corrections
