"""Fast marginal likelihood (Tipping and Faul 2003) for outputs that share their basis functions.

As in Thayananthan et al. 2006, each basis function has one prior precision for all outputs and
each output its own noise. Everything is worked from inner products, so a step costs the same for
any number of rows. Arrays carry the output on their first axis.
"""

import numpy as np
from scipy.linalg import blas, lapack

from headwise.arrays import Array

_LEAST_NOISE = 1e-6  # of an output's variance
_LEAST_NOVELTY = 1e-9  # below this, a candidate's sparsity factor is rounding error


class SparseBayes:
    """Candidates are centred and of unit length; targets are centred and of unit variance."""

    def __init__(self, gram: Array, projections: Array, rows: int, capacity: int) -> None:
        self._gram, self._projections, self._rows = gram, projections, rows
        self._capacity = min(capacity, len(gram))
        self._active_gram = np.empty((self._capacity, len(gram)))
        self.active = np.zeros(0, int)
        self._alpha = np.zeros(0)
        self.beta = np.full((len(projections), 1), 3.0)
        self._refresh()

    def fit(self, tolerance: float, most_steps: int) -> None:
        """Until no step gains `tolerance` nats and the noise has settled."""
        steps = 0
        while steps < most_steps:
            burst = max(10, len(self.active) // 4)
            taken = next((n for n in range(burst) if not self._step(tolerance)), burst)
            steps += taken + 1
            if self._update_noise() < 0.01 and taken < burst:
                break

    def _refresh(self) -> None:
        """Recompute exactly what the rank-one updates keep approximately."""
        cross = self._active_gram[: len(self.active)]
        precision = self.beta[:, :, None] * cross[:, self.active] + np.diag(self._alpha)
        self.roots = np.array([_inverse_root(matrix) for matrix in precision])
        self._covariance = self.roots.swapaxes(1, 2) @ self.roots
        pull = self.beta * self._projections[:, self.active]
        self.mean = np.einsum("kij,kj->ki", self._covariance, pull)
        whitened = (
            blas.dtrmm(1.0, root, cross.T, side=1, lower=1, trans_a=1) for root in self.roots
        )
        explained = np.array([np.einsum("ij,ij->i", part, part) for part in whitened])
        self._sparsity = self.beta - self.beta**2 * explained
        self._quality = self.beta * (self._projections - self.mean @ cross)

    def _update_noise(self) -> float:
        inner = self._active_gram[: len(self.active), self.active]
        fitted = self.mean * (2 * self._projections[:, self.active] - self.mean @ inner)
        determined = (1 - self._alpha * np.einsum("kii->ki", self._covariance)).sum(1)
        noise = (self._rows - fitted.sum(1)) / np.maximum(self._rows - 1 - determined, 1)
        old, self.beta = self.beta, 1 / np.maximum(noise, _LEAST_NOISE)[:, None]
        self._refresh()
        return float(abs(np.log(self.beta / old)).max())

    def _step(self, tolerance: float) -> bool:
        """Add, re-estimate or delete the basis function that gains most."""
        s, q = self._sparsity.copy(), self._quality.copy()
        variance = np.einsum("kii->ki", self._covariance)
        s[:, self.active], q[:, self.active] = 1 / variance - self._alpha, self.mean / variance
        usable = (s > _LEAST_NOVELTY * self.beta).all(0)
        s, q = np.where(usable, s, self.beta), q * q * usable
        # With several outputs the best prior variance has no closed form; this iteration finds it.
        best = np.zeros(s.shape[1])
        best[self.active] = 1 / self._alpha
        for _ in range(3):
            weight = (1 + best * s) ** -2
            best = np.maximum((weight * (q - s)).sum(0), 0) / (weight * s * s).sum(0)
        gain = _evidence(best, s, q)
        if len(self.active) == self._capacity:
            gain[np.setdiff1d(np.arange(len(gain)), self.active, assume_unique=True)] = 0
        gain[self.active] -= _evidence(1 / self._alpha, s[:, self.active], q[:, self.active])
        gain[self.active[best[self.active] == 0]] += tolerance
        candidate = int(gain.argmax())
        if not gain[candidate] > tolerance:
            return False
        if len(place := np.flatnonzero(self.active == candidate)):
            self._change(int(place[0]), best[candidate])
        else:
            self._add(candidate, 1 / best[candidate])
        return True

    def _add(self, candidate: int, alpha: float) -> None:
        count = len(self.active)
        cross = self._active_gram[:count]
        overlap = self.beta * (self._covariance @ cross[:, candidate])
        novelty = self.beta * (self._gram[candidate] - overlap @ cross)
        variance = 1 / (alpha + self._sparsity[:, candidate, None])
        mean = variance * self._quality[:, candidate, None]
        self._sparsity -= variance * novelty**2
        self._quality -= mean * novelty
        direction = np.append(-overlap, np.ones_like(mean), axis=1)
        covariance = np.zeros((len(mean), count + 1, count + 1))
        covariance[:, :count, :count] = self._covariance
        self._covariance = covariance
        self._add_to_covariance(variance, direction)
        self.mean = np.append(self.mean, np.zeros_like(mean), axis=1) + mean * direction
        self._active_gram[count] = self._gram[candidate]
        self.active, self._alpha = np.append(self.active, candidate), np.append(self._alpha, alpha)

    def _change(self, place: int, prior_variance: float) -> None:
        count = len(self.active)
        column = self._covariance[:, place].copy()
        mean = self.mean[:, place, None].copy()
        softness = prior_variance / (1 - prior_variance * self._alpha[place])
        kappa = 1 / (column[:, place, None] + softness)
        effect = self.beta * (column @ self._active_gram[:count])
        self._sparsity += kappa * effect**2
        self._quality += kappa * mean * effect
        self._add_to_covariance(-kappa, column)
        self.mean -= kappa * mean * column
        if prior_variance > 0:
            self._alpha[place] = 1 / prior_variance
            return
        order = np.arange(count)
        order[place] = count - 1
        order = order[:-1]
        self._active_gram[place] = self._active_gram[count - 1]
        self.active, self._alpha, self.mean = (
            self.active[order],
            self._alpha[order],
            self.mean[:, order],
        )
        self._covariance = self._covariance.take(order, 1).take(order, 2)

    def _add_to_covariance(self, weights: Array, vectors: Array) -> None:
        """A weighted outer product for each output, in place."""
        for matrix, weight, vector in zip(self._covariance, weights[:, 0], vectors, strict=True):
            blas.dger(weight, vector, vector, a=matrix.T, overwrite_a=True)


def _inverse_root(matrix: Array) -> Array:
    return lapack.dtrtri(np.linalg.cholesky(matrix), lower=True)[0] if matrix.size else matrix


def _evidence(prior_variance: Array, s: Array, q_squared: Array) -> Array:
    spread = 1 + prior_variance * s
    return 0.5 * (q_squared * prior_variance / spread - np.log(spread)).sum(0)
