"""Descriptors of a face patch. `headwise.features` makes them scikit-learn transformers."""

from headwise.classical.features.base import Descriptor
from headwise.classical.features.embedding import Embedding
from headwise.classical.features.gabor import Gabor
from headwise.classical.features.grid import IntensityGrid
from headwise.classical.features.hog import DepthHog, Hog
from headwise.classical.features.hpc import Hpc
from headwise.classical.features.lbp import DepthLbp, Lbp
from headwise.classical.features.mcdp import Mcdp
from headwise.classical.features.patch import Patch

FEATURES: dict[str, type[Descriptor]] = {
    "hog": Hog,
    "lbp": Lbp,
    "gabor": Gabor,
    "grid": IntensityGrid,
    "embedding": Embedding,
    "depth-hog": DepthHog,
    "depth-lbp": DepthLbp,
    "hpc": Hpc,
    "mcdp": Mcdp,
}

__all__ = [
    "FEATURES",
    "DepthHog",
    "DepthLbp",
    "Descriptor",
    "Embedding",
    "Gabor",
    "Hog",
    "Hpc",
    "IntensityGrid",
    "Lbp",
    "Mcdp",
    "Patch",
]
