"""The Gaussian kernel, and what both kernel regressors share."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from headwise.arrays import Array
from headwise.classical.parameters import Parameters

_ROWS_AT_ONCE = 2048
FLOATS = (np.float64, np.float32)


def squared_norms(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(a: Array, b: Array, b_norms: Array | None = None) -> Array:
    """By one matrix product; centre the rows first, or single precision loses digits."""
    distances = a @ b.T
    distances *= -2
    distances += squared_norms(a)[:, None]
    distances += squared_norms(b) if b_norms is None else b_norms
    return np.maximum(distances, 0, out=distances)


def gaussian(distances: Array, gamma: float) -> Array:
    """exp(-gamma * distances), in place."""
    distances *= -gamma
    return np.exp(distances, out=distances)


class Regressor(Parameters):
    """Several outputs, and learned state that is plain arrays, so that it saves without pickle.

    Only fitting imports scikit-learn and SciPy.
    """

    gamma: float | str
    _learned: ClassVar[tuple[str, ...]]
    predict: Callable[..., Any]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        raise NotImplementedError

    def arrays(self) -> dict[str, Array]:
        return {name: np.asarray(getattr(self, name + "_")) for name in self._learned}

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        for name in self._learned:
            setattr(self, name + "_", arrays[name][()])
        return self

    def _check_fit(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """Rows, and targets as columns; also settles `gamma_`."""
        rows, targets = self._validate_fit(X, y)
        if self.gamma == "scale":
            self.gamma_ = 1 / (rows.shape[1] * float(rows.var()) or 1)
        elif isinstance(self.gamma, str) or not self.gamma > 0:
            raise ValueError(f"gamma must be a positive number or 'scale', got {self.gamma!r}")
        else:
            self.gamma_ = float(self.gamma)
        self.flat_ = targets.ndim == 1
        return rows, targets.astype(float).reshape(len(rows), -1)

    def _check_predict(self, X: ArrayLike) -> Array:
        # scikit-learn's full check takes longer than predicting one row.
        if (
            type(X) is np.ndarray
            and X.dtype in FLOATS
            and X.shape == (1, getattr(self, "n_features_in_", None))
            and np.isfinite(X).all()
        ):
            return X
        return self._validate_predict(X)

    def _validate_fit(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        from sklearn.utils import check_X_y

        rows, targets = check_X_y(X, y, dtype=FLOATS, multi_output=True, y_numeric=True)
        self.n_features_in_ = rows.shape[1]
        return rows, targets

    def _validate_predict(self, X: ArrayLike) -> Array:
        rows = np.asarray(X)
        if rows.shape[1:] != (self.n_features_in_,) or not np.isfinite(rows).all():
            raise ValueError(f"expected rows of {self.n_features_in_} finite numbers")
        return rows if rows.dtype in FLOATS else rows.astype(float)

    def _shaped(self, values: Array) -> Array:
        return values[:, 0] if self.flat_ else values


class KernelRegressor(Regressor):
    """A weighted sum of Gaussians on `vectors_`, which are stored less `centre_`."""

    _learned: ClassVar[tuple[str, ...]] = (
        *("n_features_in", "flat", "gamma", "centre", "vectors", "weights", "intercept"),
    )
    centre_: Array
    vectors_: Array
    weights_: Array
    intercept_: Array

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        super().restore(arrays)._keep(
            self.vectors_.astype(np.result_type(self.vectors_, np.float32))
        )
        return self

    def _keep(self, vectors: Array) -> None:
        self.vectors_ = np.ascontiguousarray(vectors)
        self._norms = squared_norms(self.vectors_)

    def _kernel(self, rows: Array) -> Array:
        centred = (rows - self.centre_).astype(self.vectors_.dtype, copy=False)
        return gaussian(squared_distances(centred, self.vectors_, self._norms), float(self.gamma_))


def in_chunks(rows: Array) -> list[Any]:
    return [rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE)]
