"""Kernel regressors with several outputs. Each is a scikit-learn estimator."""

from headwise.regressors.cascade import CascadeRegressor
from headwise.regressors.kernel import Regressor
from headwise.regressors.rvm import RelevanceVectorRegressor
from headwise.regressors.svr import SupportVectorRegressor

REGRESSORS: dict[str, type[Regressor]] = {
    "svr": SupportVectorRegressor,
    "rvm": RelevanceVectorRegressor,
    "rvm-cascade": CascadeRegressor,
}

__all__ = [
    "REGRESSORS",
    "CascadeRegressor",
    "Regressor",
    "RelevanceVectorRegressor",
    "SupportVectorRegressor",
]
