"""The papers' descriptors of a face patch, as scikit-learn transformers."""

from headwise.classical.features import (
    DepthHog,
    DepthLbp,
    Embedding,
    Gabor,
    Hog,
    Hpc,
    IntensityGrid,
    Lbp,
    Mcdp,
    Patch,
)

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
