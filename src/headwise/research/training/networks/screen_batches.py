"""Crops as rough as the detector's proposals, for the network that screens them."""

import math
from dataclasses import replace

import cv2
import numpy as np
from torch import Tensor

from headwise.arrays import Array
from headwise.geometry.crop import Region
from headwise.neural.screen import ZOOM
from headwise.research.training.networks.corpus import Corpus, Face
from headwise.research.training.networks.pose_batches import Offset, PoseBatches

_TIGHT_WEIGHT = 0.3  # of a photograph that shows nothing around its face


class ScreenBatches(PoseBatches):
    _empty_share, _cut_off_share, _zoom = 0.42, 0.2, ZOOM
    last_hardness = 1.0  # it is there for the hard cases

    def __init__(self, corpus: Corpus, polish: bool = False) -> None:
        """With `polish`, there is more of what is still missed: turned and unclear faces."""
        self._any_way_up, unclear_weight = (0.3, 2.5) if polish else (0.2, 1.0)

        def weighted(face: Face) -> Face:
            tight = not face.has_surroundings
            weight = _TIGHT_WEIGHT**tight * unclear_weight ** math.isinf(face.spread_deg)
            return face._replace(weight=weight * face.weight)

        super().__init__(replace(corpus, faces=list(map(weighted, corpus.faces))), 48)

    def _losses(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        named = super()._losses(outputs, targets)
        return {"rotation": named["rotation"], "region": named["region"], "face": 2 * named["face"]}

    def view(
        self, picture: Array, region: Region, rng: np.random.Generator, face: Face | None = None
    ) -> Array:
        view = super().view(picture, region, rng, face)
        # People in the background are out of focus, and labelling networks pass them over.
        return cv2.GaussianBlur(view, (0, 0), rng.uniform(0.8, 2)) if rng.random() < 0.08 else view

    def _pair(self, rng: np.random.Generator) -> list[Face]:
        """Two people: no loss compares them."""
        draw = super()._pair
        return [draw(rng)[0], draw(rng)[0]]

    def _offset(self, rng: np.random.Generator, plain: bool) -> Offset:
        rough, turned = rng.random(2).tolist()
        spread = 0.45 if rough < 0.35 else 1.0 if rough < 0.85 else 2.0
        u, v, zoom, tilt = (spread * rng.normal(0, (0.055, 0.055, 0.11, 0.2))).tolist()
        if rough > 0.9:  # a face that the frame cuts off is taken for a smaller one
            zoom = rng.uniform(-0.75, -0.1)
        if turned < self._any_way_up:
            tilt = rng.uniform(-math.pi, math.pi)
        return u, v, zoom, tilt
