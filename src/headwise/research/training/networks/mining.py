"""Collect hard cases, from which the networks learn what is a face and what is not."""

import math

import numpy as np

from headwise.arrays import Array, Log, counted
from headwise.geometry import rotations
from headwise.geometry.regions import coincide
from headwise.neural.detector import NetworkDetector
from headwise.neural.pose import PosePredictor
from headwise.research.training.networks.corpus import Corpus, Face, Scene
from headwise.research.training.networks.pose_batches import random_region, shows

_PROPOSED, _SECONDED = 0.15, 0.3
_UNCLEAR_WEIGHT = 2.5


def promote_unclear_faces(corpus: Corpus, detector: NetworkDetector, log: Log) -> None:
    """Among people, a box to ignore on which our detector fires too is a face without a pose.

    Labels lack the blurred and half-hidden faces, so the networks would never be shown one.
    """
    scenes, faces = [], []
    for scene in corpus.scenes:
        regions = list(scene.regions)
        if scene.regions and scene.ignore and not scene.ignores_heads:
            for candidate in detector.detect(scene.picture, 13, _SECONDED):
                region = candidate.region
                if any(coincide(region, box) for box in scene.ignore) and not any(
                    coincide(region, face) for face in regions
                ):
                    regions.append(region)
                    turn, weight = rotations.about(2, region.angle), _UNCLEAR_WEIGHT * scene.weight
                    faces.append(Face(scene.picture, region, turn, math.inf, weight=weight))
        scenes.append(scene._replace(regions=regions))
    corpus.scenes, corpus.faces = scenes, corpus.faces + faces
    log(f"unclear faces: {len(faces)}")


def find_lookalikes(
    detector: NetworkDetector | None,
    predictor: PosePredictor | None,
    fooled: float,
    scenes: list[Scene],
    rng: np.random.Generator,
    log: Log,
) -> Array:
    """Rows of a scene's number and a region in it, where the detector fires without a face.

    With a `predictor`, only the crops that it scores above `fooled` are kept. It also starts
    from random places and follows its own corrections, as it does when a track drifts off a face.
    """
    found = []
    for number, scene in enumerate(counted(scenes, log, "scenes searched for lookalikes", 5000)):
        picture, faces = scene.picture, scene.regions + scene.ignore
        sizes = 13 * 2.5 ** rng.random(1 if scene.regions else 3)
        if detector:
            starts = [c.region for size in sizes for c in detector.detect(picture, size, _PROPOSED)]
        else:
            starts = [random_region(picture, rng) for _ in range(4)]
        if predictor:
            starts += [random_region(picture, rng) for _ in sizes]
        for region in starts:
            for _ in range(4 if predictor else 1):
                if any(shows(region, face) for face in faces) or region.side < 8:
                    break
                prediction = predictor and predictor.predict(picture, region)
                if prediction and prediction.score < fooled:
                    break
                found.append((number, *region[:4]))
                region = prediction.region if prediction else region
    log(f"lookalikes: {len(found)}")
    return np.reshape(found, (-1, 5))
