"""The multivariate relevance vector machine (Thayananthan et al. 2006)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from headwise.arrays import Array
from headwise.classical.regressors.kernel import (
    KernelRegressor,
    gaussian,
    in_chunks,
    squared_distances,
)


class RelevanceVectorRegressor(KernelRegressor):
    """The multivariate relevance vector machine (Thayananthan et al. 2006).

    The kernel is exp(-gamma * |a - b|^2). All outputs share one set of relevance vectors, and each
    has its own noise. After fitting, `relevance_` has the vectors' row numbers.

    Args:
        gamma: of the kernel; `"scale"` is 1 / (features x variance), as in scikit-learn.
        max_vectors: the most relevance vectors.
        max_candidates: every row counts in the fit, but only this many, drawn with a fixed seed,
            may become relevance vectors. Memory is 16 bytes for each pair of them.
        tol: stop when no step adds this many nats to the marginal likelihood.
    """

    _learned = (*KernelRegressor._learned, "kernel_mean", "roots", "noise_variance")

    def __init__(
        self,
        gamma: float | str = "scale",
        max_vectors: int = 600,
        max_candidates: int = 4000,
        tol: float = 0.1,
    ) -> None:
        self.gamma, self.tol = gamma, tol
        self.max_vectors, self.max_candidates = max_vectors, max_candidates

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from rows and their targets.

        Args:
            X: (rows, features).
            y: (rows,) or (rows, outputs).

        Returns:
            The regressor.
        """
        from headwise.classical.regressors.sparse_bayes import SparseBayes  # needs SciPy

        rows, targets = self._check_fit(X, y)
        self.centre_ = rows.mean(0)
        rows = rows - self.centre_
        chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[: self.max_candidates])
        scale = np.where(targets.std(0) > 0, targets.std(0), 1)
        standard = (targets - targets.mean(0)) / scale
        gram, projections, means = _inner_products(rows, rows[chosen], standard, self.gamma_)
        lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-12))
        gram /= lengths
        gram /= lengths[:, None]
        solver = SparseBayes(gram, projections / lengths, len(rows), self.max_vectors)
        solver.fit(self.tol, most_steps=12 * self.max_vectors + 200)

        active = solver.active
        self.relevance_ = chosen[active]
        self._keep(rows[self.relevance_])
        self.kernel_mean_, self.intercept_ = means[active], targets.mean(0)
        self.weights_ = (solver.mean / lengths[active]).T * scale
        self.roots_ = (solver.roots / lengths[active] * scale[:, None, None]).astype(rows.dtype)
        self.noise_variance_ = scale**2 / solver.beta[:, 0]
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Estimate the targets of rows.

        Args:
            X: (rows, features).
            return_std: also give each answer's standard deviation, from noise and unsure weights.

        Returns:
            The means, shaped as `y` was; with `return_std`, (means, deviations).
        """
        means, variances = [], []
        for rows in in_chunks(self._check_predict(X)):
            basis = self._kernel(rows) - self.kernel_mean_
            means.append(basis @ self.weights_)
            if return_std:
                unsure = self.roots_ @ basis.T.astype(self.roots_.dtype)
                variances.append(np.einsum("kin,kin->nk", unsure, unsure))
        mean = self._shaped(np.concatenate(means) + self.intercept_)
        if not return_std:
            return mean
        return mean, self._shaped(np.sqrt(np.concatenate(variances) + self.noise_variance_))


def _inner_products(
    rows: Array, candidates: Array, targets: Array, gamma: float
) -> tuple[Array, Array, Array]:
    """Of the centred design matrix, which stands in for a bias and is never held whole."""
    count = len(candidates)
    gram, projections = np.zeros((count, count)), np.zeros((targets.shape[1], count))
    sums = np.zeros(count)
    # Roughly centred columns keep the sums from cancelling.
    shift = gaussian(squared_distances(candidates[::16], candidates).astype(float), gamma).mean(0)
    for chunk, values in zip(in_chunks(rows), in_chunks(targets), strict=True):
        design = gaussian(squared_distances(chunk, candidates).astype(float, copy=False), gamma)
        design -= shift
        gram += design.T @ design
        projections += values.T @ design
        sums += design.sum(0)
    gram -= np.outer(sums, sums / len(rows))
    return gram, projections, shift + sums / len(rows)
