"""Crops with their surroundings, for the two small networks that tell faces from clutter."""

import math
from dataclasses import replace
from typing import ClassVar

import cv2
import numpy as np
from torch import Tensor

from headwise.arrays import Array
from headwise.geometry.crop import Region, crop
from headwise.neural.screen import ZOOM
from headwise.research.training.networks import augment
from headwise.research.training.networks.corpus import Corpus, Face
from headwise.research.training.networks.pose_batches import Offset, PoseBatches

_TIGHT_WEIGHT = 0.3  # of a photograph that shows nothing around its face
_CLEAN_SHARE, _UNCLEAR_CLEAN_SHARE = 0.35, 0.7  # of views that are changed only in their light


class ScreenBatches(PoseBatches):
    """As rough as the detector's proposals."""

    _empty_share, _cut_off_share, _zoom, _any_way_up = 0.5, 0.28, ZOOM, 0.26
    _weights: ClassVar = {"rotation": 1.0, "region": 1.0, "face": 4.0}

    def __init__(self, corpus: Corpus) -> None:
        faces = [
            face if face.has_surroundings else face._replace(weight=_TIGHT_WEIGHT * face.weight)
            for face in corpus.faces
        ]
        super().__init__(replace(corpus, faces=faces), 48)

    def ease(self) -> None:
        """They are there for the hard cases."""

    def _losses(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        named = super()._losses(outputs, targets)
        return {name: weight * named[name] for name, weight in self._weights.items()}

    def view(
        self, picture: Array, region: Region, rng: np.random.Generator, face: Face | None = None
    ) -> Array:
        # A face too unclear to have a pose would be left a blot, and blots would pass for faces.
        unclear = face and math.isinf(face.spread_deg)
        clean, blur = rng.random(2).tolist()
        if clean < (_UNCLEAR_CLEAN_SHARE if unclear else _CLEAN_SHARE):
            view = crop(picture, region._replace(side=ZOOM * region.side), self.size)
            if blur < 0.35 and region.side > 36:  # as small as most doubtful faces are
                view = augment.coarsen(view, int(rng.integers(18, 40)), rng)
            return augment.relight(view, rng, 0.6)
        view = super().view(picture, region, rng, face)
        # People in the background are out of focus, and labelling networks pass them over.
        return cv2.GaussianBlur(view, (0, 0), rng.uniform(0.8, 2)) if blur < 0.1 else view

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


class JudgeBatches(ScreenBatches):
    """Centred and upright, as the screen and the pose network leave them."""

    _weights: ClassVar = {"rotation": 0.3, "region": 0.3, "face": 4.0}

    def _offset(self, rng: np.random.Generator, plain: bool) -> Offset:
        spread = 1.0 if rng.random() < 0.8 else 2.0
        u, v, zoom, tilt = (spread * rng.normal(0, (0.03, 0.03, 0.06, 0.12))).tolist()
        return u, v, zoom, tilt
