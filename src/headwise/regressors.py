"""The papers' kernel regressors, as scikit-learn estimators."""

from headwise.classical.regressors import (
    CascadeRegressor,
    RelevanceVectorRegressor,
    SupportVectorRegressor,
)

__all__ = ["CascadeRegressor", "RelevanceVectorRegressor", "SupportVectorRegressor"]
