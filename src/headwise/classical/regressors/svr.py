"""Support vector regression for several outputs, which share one kernel matrix."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from headwise.arrays import Array
from headwise.classical.regressors.kernel import (
    KernelRegressor,
    gaussian,
    in_chunks,
    squared_distances,
)

_DOUBLE_UP_TO = 32  # features; with so few, distances are small differences of large products


def solve_svr(gram: Array, targets: Array, C: float, epsilon: float) -> tuple[Array, Array]:
    """Weights (rows, outputs) and intercepts, by libsvm on a float64 kernel matrix."""
    import sklearn
    from sklearn.svm import SVR

    weights, intercepts = np.zeros(targets.shape), np.zeros(targets.shape[1])
    with sklearn.config_context(assume_finite=True):
        for output, column in enumerate(targets.T):
            machine = SVR(kernel="precomputed", C=C, epsilon=epsilon, cache_size=400)
            machine.fit(gram, column)
            weights[machine.support_, output] = machine.dual_coef_[0]
            intercepts[output] = machine.intercept_[0]
    return weights, intercepts


class SupportVectorRegressor(KernelRegressor):
    """One Gaussian `sklearn.svm.SVR` for each output, with the same parameters and answers.

    Fitting holds the kernel matrix: 12 bytes for each pair of rows.

    Args:
        C: the cost of an error beyond `epsilon`.
        epsilon: errors up to this cost nothing.
        gamma: of the kernel; `"scale"` is 1 / (features x variance), as in scikit-learn.
    """

    def __init__(self, C: float = 1.0, epsilon: float = 0.1, gamma: float | str = "scale") -> None:
        self.C, self.epsilon, self.gamma = C, epsilon, gamma

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from rows and their targets.

        Args:
            X: (rows, features).
            y: (rows,) or (rows, outputs).

        Returns:
            The regressor.
        """
        rows, targets = self._check_fit(X, y)
        self.centre_ = rows.mean(0)
        precision = np.float64 if rows.shape[1] <= _DOUBLE_UP_TO else np.float32
        rows = (rows - self.centre_).astype(precision, copy=False)
        gram = gaussian(squared_distances(rows, rows), self.gamma_).astype(float, copy=False)
        weights, self.intercept_ = solve_svr(gram, targets, self.C, self.epsilon)
        supports = weights.any(1)
        self.weights_ = weights[supports]
        self._keep(rows[supports])
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Estimate the targets of rows.

        Args:
            X: (rows, features).

        Returns:
            The answers, shaped as `y` was.
        """
        sums = [self._kernel(rows) @ self.weights_ for rows in in_chunks(self._check_predict(X))]
        return self._shaped(np.concatenate(sums) + self.intercept_)
