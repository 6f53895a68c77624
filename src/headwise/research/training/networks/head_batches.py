"""Crops of whole heads from all sides, for the network that follows a head as it turns away."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.boxes import intersection
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.face import face_region, head_region
from headwise.neural.pose import PosePredictor
from headwise.neural.whole_head import region_of_head_box
from headwise.research.datasets import Sample
from headwise.research.training.networks.corpus import Corpus, Face
from headwise.research.training.networks.disguises import PosedCrop
from headwise.research.training.networks.pose_batches import PoseBatches, rotations_of

_RENDERED_SHARE, _FACELESS_SHARE = 0.55, 0.22
_MOST_FACING = 0.2  # the cosine from the line of sight, beyond which a face would have been found
_LEAST_HEAD_PX = 28


class HeadBatches(PoseBatches):
    """`faceless` are real heads in which no face was found; `self_labelled` gives them poses."""

    _any_way_up = 0.0

    def __init__(self, corpus: Corpus, faceless: list[Face], size: int) -> None:
        super().__init__(corpus, size)
        self.faceless, self._hardness = faceless, 0.5

    def _losses(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """A faceless head has no pose, but it does not face the camera.

        Without this, whatever looks like a photograph and not a render is read as frontal.
        """
        unposed = (targets[:, 12] > 0) & (targets[:, 13] == 0)
        facing = (rotations_of(outputs)[:, 2, 2] - _MOST_FACING).relu()
        return super()._losses(outputs, targets) | {"facing": (facing * unposed).mean()}

    def _pair(self, rng: np.random.Generator) -> list[Face]:
        kind, renders = rng.random(), self.corpus.renders
        if renders and kind < _RENDERED_SHARE:
            return [renders[rng.integers(len(renders))]] * 2
        if self.faceless and kind > 1 - _FACELESS_SHARE:
            return [self.faceless[rng.integers(len(self.faceless))]] * 2
        return [self.corpus.faces[self._faces.draw(rng)]] * 2

    def _disguised(self, view: Array, seen: Region, face: Face, rng: np.random.Generator) -> Array:
        if (kind := rng.random()) > 0.3 or face.spread_deg > 2:
            return view
        posed = PosedCrop.within(seen, self.size, face_region(*face[1:3]), face.rotation)
        return (posed.helmet if kind < 0.24 else posed.hat)(view, rng)


def as_heads(photographs: Corpus) -> Corpus:
    """The faces whose pictures show the head around them, and their chests as lookalikes."""
    shown = [
        face
        for face in photographs.faces
        if math.isfinite(face.spread_deg) and face.has_surroundings
    ]
    heads = [
        face._replace(
            region=head_region(face.region, face.rotation),
            weight=face.weight * (1 + 3 * (face.rotation[2, 2] < 0.55)),
        )
        for face in shown
    ]
    chests = [
        (scene.picture, Region(face.x, face.y + 1.7 * face.side, 1.7 * face.side))
        for scene in photographs.scenes
        for face in scene.regions
        if len(scene.regions + scene.ignore) == 1 and face.y + 2 * face.side < len(scene.picture)
    ]
    return replace(photographs, faces=heads, lookalikes=chests)


def faceless_heads(samples: Sequence[Sample]) -> list[Face]:
    """Mostly backs, profiles and bowed heads. They have a place, and no pose."""
    heads = []
    for sample in samples:
        faces = [label.box for label in sample.labels if label.box]
        boxes = [
            box
            for box in sample.heads
            if max(box[2:]) >= _LEAST_HEAD_PX
            and all(intersection(face, box) < 0.3 * face[2] * face[3] for face in faces)
        ]
        grey = to_grey(sample.load().pixels) if boxes else np.empty(0)
        heads += [Face(grey, region_of_head_box(box), np.eye(3), math.inf) for box in boxes]
    return heads


def self_labelled(head: Face, predictor: PosePredictor) -> Face:
    """With the mean reading of many views, if that explains the missing face and they agree."""
    mean = predictor.predict_views(head.picture, head.region, 10).rotation
    alone = predictor.predict(head.picture, head.region).rotation
    trusted = mean[2, 2] < 0.45 and rotations.geodesic_deg(mean, alone) < 22
    return head._replace(rotation=mean, spread_deg=3.0 if trusted else math.inf)
