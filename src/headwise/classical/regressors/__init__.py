"""Kernel regressors with several outputs. `headwise.regressors` makes them scikit-learn's."""

from headwise.classical.regressors.cascade import CascadeRegressor
from headwise.classical.regressors.kernel import Regressor
from headwise.classical.regressors.rvm import RelevanceVectorRegressor
from headwise.classical.regressors.svr import SupportVectorRegressor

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
