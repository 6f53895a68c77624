"""Descriptors of a face patch. Each is a scikit-learn transformer."""

from headwise.features.base import Descriptor
from headwise.features.embedding import Embedding
from headwise.features.gabor import Gabor
from headwise.features.grid import IntensityGrid
from headwise.features.hog import DepthHog, Hog
from headwise.features.hpc import Hpc
from headwise.features.lbp import DepthLbp, Lbp
from headwise.features.mcdp import Mcdp
from headwise.features.patch import Patch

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
