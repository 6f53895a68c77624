"""How fast a head turns, and whether two heads move together."""

from typing import NamedTuple

import numpy as np

from headwise.analysis.gestures.signals import turning
from headwise.analysis.series import unbroken, window_means
from headwise.arrays import Array

RATE_HZ = 10
LONGEST_GAP_S = 0.55
_BLUR_S = _OVER_S = 0.2  # speed is the turn over one time, of poses averaged over the other
_LOCAL_S = 2.0  # over which movement is weighed against noise
_MOST_LAG_S, _LEAST_SHIFT_S, _SHIFTS, _LEAST_TOGETHER_S = 2.0, 5.0, 100, 20.0


class Speeds(NamedTuple):
    """Degrees a second at each multiple of 1 / RATE_HZ from `first`; NaN where it is not known."""

    first: int
    values: Array


class Synchrony(NamedTuple):
    correlation: float
    lag_s: float
    shuffled: float
    shuffled_95: float


def angular_speeds(times: Array, matrices: Array) -> Speeds:
    """With the same bandwidth at any frame rate, and without the tracker's jitter."""
    if not len(times):
        return Speeds(0, times)
    first = int(np.ceil(times[0] * RATE_HZ))
    at = np.arange(first, int(times[-1] * RATE_HZ) + 1) / RATE_HZ
    values, turns = np.full(len(at), np.nan), turning(matrices)
    for part in unbroken(times, LONGEST_GAP_S):
        ends = times[part.start] + _OVER_S / 2, times[part.stop - 1] - _OVER_S / 2
        inside = slice(*np.searchsorted(at, ends))
        if part.stop - part.start > 4 and inside.stop > inside.start:
            values[inside] = _speeds(times[part], turns[part], at[inside])
    return Speeds(first, values)


def _speeds(times: Array, turns: Array, at: Array) -> Array:
    step_s = float(np.median(np.diff(times)))
    power = (_velocities(times, turns, at, step_s) ** 2).sum(axis=1)
    # Fourth differences hold little of a head's movement, and 70 times the variance of jitter.
    jitter = ((1.4826 * np.median(abs(np.diff(turns, 4, axis=0)), axis=0)) ** 2).sum() / 70
    moments = np.linspace(-1, 1, 401)
    spike = np.array([-step_s, 0, step_s]), np.array([[0.0], [1.0], [0.0]])
    gain = (_velocities(*spike, moments, step_s) ** 2).mean() * 2 / step_s
    local = window_means(at, power[:, None], at, _LOCAL_S)[:, 0]
    # Jitter alone often exceeds its mean power, so where it dominates, more is taken off.
    noise = jitter * gain / np.maximum(local, 1e-9)
    return np.sqrt(power * np.maximum(1 - noise * (1 + noise**3), 0))


def _velocities(times: Array, turns: Array, at: Array, step_s: float) -> Array:
    # Joining few frames by lines is a blur already, so less is added.
    width_s = np.sqrt(max(_BLUR_S**2 - 2 * step_s**2, 1e-4))
    after, before = (window_means(times, turns, at + s * _OVER_S / 2, width_s) for s in (1, -1))
    return (after - before) / _OVER_S


def synchrony(a: Speeds, b: Speeds) -> Synchrony | None:
    """The best correlation within a small lag, and the same with one series shifted far in time.

    The lag is positive when `b` follows `a`. None if they are seen together too briefly, or if
    either never moves.
    """
    first = max(a.first, b.first)
    count = max(min(s.first + len(s.values) for s in (a, b)) - first, 0)
    pair = np.array([s.values[first - s.first :][:count] for s in (a, b)])
    both = ~np.isnan(pair).any(axis=0)
    if both.sum() < _LEAST_TOGETHER_S * RATE_HZ or pair[:, both].std(axis=1).min() < 1e-3:
        return None
    lags = np.arange(-int(_MOST_LAG_S * RATE_HZ), int(_MOST_LAG_S * RATE_HZ) + 1)
    correlations = [_correlation_at(lag, pair, both.sum() / 2) for lag in lags.tolist()]
    best, chance = int(np.argmax(correlations)), _best_by_chance(pair[:, both], lags)
    figures = correlations[best], lags[best] / RATE_HZ, chance.mean(), np.quantile(chance, 0.95)
    return Synchrony(*map(float, figures))


def _correlation_at(lag: int, pair: Array, fewest: float) -> float:
    """Gaps stay in place, so that a lag is a time. One that leaves too few samples cannot win."""
    count = pair.shape[1] - abs(lag)
    one, other = pair[0, max(-lag, 0) :][:count], pair[1, max(lag, 0) :][:count]
    if (known := ~np.isnan(one + other)).sum() < fewest:
        return -1.0
    one, other = (side[known] - side[known].mean() for side in (one, other))
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-12))


def _best_by_chance(seen: Array, lags: Array) -> Array:
    """The best correlation within these lags of each of many far, circular shifts."""
    scores = (seen - seen.mean(axis=1, keepdims=True)) / seen.std(axis=1, keepdims=True)
    count, least = scores.shape[1], int(_LEAST_SHIFT_S * RATE_HZ)
    one, other = np.fft.rfft(scores)
    correlations = np.fft.irfft(one.conj() * other, count) / count
    shifts = np.linspace(least, count - least, _SHIFTS).astype(int)
    return correlations[shifts[:, None] + lags].max(axis=1)
