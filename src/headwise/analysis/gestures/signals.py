"""What the gesture network reads: a head's turning about its own axes, at a fixed rate."""

import math

import numpy as np

from headwise.analysis.series import window_means
from headwise.arrays import Array

RATE_HZ = 20
CHANNELS = 5  # a step about each axis, sigma, and the time between frames
USUAL_SIGMA_DEG = 2.0  # for a model that gives none


def turning(matrices: Array) -> Array:
    """Degrees turned since the first of (n, 3, 3) poses, about the axes of nod, shake and tilt."""
    step = matrices[:-1].swapaxes(1, 2) @ matrices[1:]
    x, y, z = (step[:, j, i] - step[:, i, j] for i, j in ((1, 2), (2, 0), (0, 1)))
    twice_sine = np.sqrt(x * x + y * y + z * z) + 1e-12
    scale = np.degrees(np.arctan2(twice_sine, np.trace(step, axis1=1, axis2=2) - 1)) / twice_sine
    # A bowed head shakes about its own axis or the upright neck's: take the middle.
    half_pitch = np.arcsin(matrices[1:, 1, 2].clip(-0.8, 0.8)) / 2
    cos, sin = np.cos(half_pitch), np.sin(half_pitch)
    steps = np.column_stack((x, cos * y + sin * z, cos * z - sin * y)) * scale[:, None]
    return np.concatenate((np.zeros((1, 3)), steps.cumsum(axis=0)))


def grid(times: Array) -> Array:
    """The multiples of the network's step that cover `times`: any part of a track gets the same."""
    return np.arange(math.floor(times[0] * RATE_HZ), math.ceil(times[-1] * RATE_HZ) + 1) / RATE_HZ


def signals(times: Array, turns: Array, sigma_deg: Array, at: Array) -> Array:
    """The network's input at the moments `at`, with shape (CHANNELS, len(at)).

    Before its first frame and after its last, the head is taken to hold still.
    """
    moments = np.concatenate(([at[0] - 1 / RATE_HZ], at))
    steps = np.diff(window_means(times, turns, moments, 1 / RATE_HZ), axis=0)
    sigma = np.nan_to_num(sigma_deg, nan=USUAL_SIGMA_DEG).clip(1.0, 12.0)
    interval = np.diff(times)[(np.searchsorted(times, at) - 1).clip(0, len(times) - 2)]
    return np.vstack(
        (steps.T, np.log(np.interp(at, times, sigma) / USUAL_SIGMA_DEG), interval.clip(0.03) * 10)
    ).astype(np.float32)
