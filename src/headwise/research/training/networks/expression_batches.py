"""Pairs of crops that differ in expression alone, so that a grimace is not read as a nod."""

import math

import numpy as np
from torch import Tensor

from headwise.geometry.crop import Region, crop
from headwise.research.training.networks.corpus import Face
from headwise.research.training.networks.disguises import PosedCrop
from headwise.research.training.networks.pose_batches import Example, PoseBatches

_ALIKE_SHARE, _RENDERED_SHARE = 0.3, 0.45  # of all pairs, and of those
_SIZE, _ZOOM = 96, 1.4  # of the picture on which a grimace is drawn


class ExpressionBatches(PoseBatches):
    """In other pairs the crop and light differ too, and would drown what an expression does."""

    _any_way_up = 0.08  # the screen sets most faces upright

    def ease(self) -> None:
        super().ease()
        self._plain_share = 0.35

    def _losses(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        named = super()._losses(outputs, targets)
        return named | {"agreement": 2 * named["agreement"]}

    def _examples(self, rng: np.random.Generator) -> list[Example]:
        if rng.random() >= _ALIKE_SHARE:
            return super()._examples(rng)
        pair, seed = self._two_expressions(rng), rng.integers(2**32)
        return [self._example(face, np.random.default_rng(seed), plain=True) for face in pair]

    def _two_expressions(self, rng: np.random.Generator) -> list[Face]:
        if self.corpus.renders and rng.random() < _RENDERED_SHARE:
            return self._twins(rng)
        face = self.corpus.faces[self._faces.draw(rng)]
        if math.isinf(face.spread_deg):
            return [face, face]
        around = Region(face.region.x, face.region.y, _ZOOM * face.region.side)
        picture = crop(face.picture, around, _SIZE)
        grimace = PosedCrop.within(around, _SIZE, face.region, face.rotation).grimace(picture, rng)
        region = Region((_SIZE - 1) / 2, (_SIZE - 1) / 2, _SIZE / _ZOOM, face.region.angle)
        return [face._replace(picture=shown, region=region) for shown in (picture, grimace)]
