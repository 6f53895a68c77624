"""Operations on sampled signals that every analysis shares."""

from itertools import pairwise

import numpy as np

from headwise.arrays import Array


def runs(flags: Array) -> Array:
    """(first, past the last) index of each stretch of True, with shape (n, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def rising(times: Array) -> Array:
    """Which samples are later than all before them: a video may repeat a time."""
    return np.diff(np.maximum.accumulate(times), prepend=-np.inf) > 0


def unbroken(times: Array, longest_gap_s: float) -> list[slice]:
    """The stretches of samples that have no longer gap between them."""
    edges = [0, *(np.flatnonzero(np.diff(times) > longest_gap_s) + 1).tolist(), len(times)]
    return [slice(a, b) for a, b in pairwise(edges) if b > a]


def window_means(times: Array, values: Array, at: Array, width_s: float) -> Array:
    """The mean, over a window about each moment, of the lines that join the samples.

    The first and last values hold beyond the ends. Unlike a mean of samples, this means the same
    at any frame rate.

    Args:
        times: (n,), rising.
        values: (n, channels).
        at: (m,), the windows' centres.
    """
    if len(times) < 2:
        return np.repeat(values, len(at), axis=0)
    steps = np.diff(times)[:, None]
    slopes = np.diff(values, axis=0) / steps
    areas = np.zeros_like(values)
    np.cumsum((values[1:] + values[:-1]) / 2 * steps, axis=0, out=areas[1:])

    def area_until(moments: Array) -> Array:
        inside = np.clip(moments, times[0], times[-1])
        index = np.minimum(np.searchsorted(times, inside, "right") - 1, len(times) - 2)
        part, beyond = (inside - times[index])[:, None], (moments - inside)[:, None]
        first, rise = values.take(index, axis=0), slopes.take(index, axis=0) * part
        return areas.take(index, axis=0) + (first + rise / 2) * part + (first + rise) * beyond

    return (area_until(at + width_s / 2) - area_until(at - width_s / 2)) / width_s
