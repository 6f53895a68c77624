"""The papers' descriptors of a face patch, as scikit-learn transformers."""

from collections.abc import Iterable
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin

from headwise.arrays import Array
from headwise.classical import features
from headwise.classical.features import Patch

__all__ = [
    "DepthHog",
    "DepthLbp",
    "Embedding",
    "Gabor",
    "Hog",
    "Hpc",
    "IntensityGrid",
    "Lbp",
    "Mcdp",
    "Patch",
]


class _Transformer(TransformerMixin, BaseEstimator, features.Descriptor):
    def fit(self, X: object, y: object = None) -> Self:
        """Do nothing, since a descriptor learns nothing.

        Args:
            X: not used.
            y: not used.

        Returns:
            The descriptor.
        """
        return self

    def transform(self, X: Iterable[Patch | Array]) -> Array:
        """Describe each patch.

        Args:
            X: face patches, as `Patch` or as 2D arrays of any size. For a depth descriptor they
                are in millimetres, and zero where unknown.

        Returns:
            One row of float32 for each patch.

        Raises:
            InputError: there is no patch, or one is not of the kind that this descriptor reads.
        """
        return super().transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class DepthHog(_Transformer, features.DepthHog):
    __doc__ = features.DepthHog.__doc__


class DepthLbp(_Transformer, features.DepthLbp):
    __doc__ = features.DepthLbp.__doc__


class Embedding(_Transformer, features.Embedding):
    __doc__ = features.Embedding.__doc__


class Gabor(_Transformer, features.Gabor):
    __doc__ = features.Gabor.__doc__


class Hog(_Transformer, features.Hog):
    __doc__ = features.Hog.__doc__


class Hpc(_Transformer, features.Hpc):
    __doc__ = features.Hpc.__doc__


class IntensityGrid(_Transformer, features.IntensityGrid):
    __doc__ = features.IntensityGrid.__doc__


class Lbp(_Transformer, features.Lbp):
    __doc__ = features.Lbp.__doc__


class Mcdp(_Transformer, features.Mcdp):
    __doc__ = features.Mcdp.__doc__
