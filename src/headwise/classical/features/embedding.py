"""What the default pose network sees in a face, as features for a user's own regressor."""

from functools import lru_cache

import numpy as np

from headwise.arrays import Array
from headwise.classical.features.base import Descriptor
from headwise.classical.features.patch import Patch
from headwise.geometry.crop import Region
from headwise.io.archive import open_archive
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Runtime


@lru_cache(maxsize=2)
def _predictor(network: bytes | None) -> PosePredictor:
    return PosePredictor(Runtime().load(network or open_archive("default").network("pose")))


class Embedding(Descriptor):
    """The pose network's rotation (9 values), then its last hidden layer.

    The hidden layer is read from an upright crop, so it is the rotation that carries roll.

    Args:
        hidden_weight: the length that the hidden layer is scaled to.
        network: a pose network as ONNX; by default that of the `default` model.
    """

    def __init__(self, hidden_weight: float = 1.0, network: bytes | None = None) -> None:
        self.hidden_weight, self.network = hidden_weight, network

    def compute(self, pixels: Array, patch: Patch) -> Array:
        predictor, grey = _predictor(self.network), np.clip(pixels, 0, 255).astype(np.uint8)
        region = Region.around((0, 0, grey.shape[1], grey.shape[0]))
        for _ in range(2):
            region = predictor.predict(grey, region).region
        hidden = predictor.embed(grey, region)
        hidden *= self.hidden_weight / (np.linalg.norm(hidden) + 1e-6)
        return np.concatenate((predictor.predict_views(grey, region, 6).rotation.ravel(), hidden))
