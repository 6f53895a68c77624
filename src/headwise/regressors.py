"""The papers' kernel regressors, as scikit-learn estimators."""

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from headwise.arrays import Array
from headwise.classical import regressors
from headwise.classical.regressors.kernel import FLOATS

__all__ = ["CascadeRegressor", "RelevanceVectorRegressor", "SupportVectorRegressor"]


class _Estimator(MultiOutputMixin, RegressorMixin, BaseEstimator):
    def _validate_fit(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        return validate_data(self, X, y, dtype=FLOATS, multi_output=True, y_numeric=True)

    def _validate_predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)


class CascadeRegressor(_Estimator, regressors.CascadeRegressor):
    __doc__ = regressors.CascadeRegressor.__doc__


class RelevanceVectorRegressor(_Estimator, regressors.RelevanceVectorRegressor):
    __doc__ = regressors.RelevanceVectorRegressor.__doc__


class SupportVectorRegressor(_Estimator, regressors.SupportVectorRegressor):
    __doc__ = regressors.SupportVectorRegressor.__doc__
