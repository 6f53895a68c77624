"""On held-out training pictures: fit `confidence` and `sigma_deg`, and choose the thresholds."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from headwise.arrays import Array, Log
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.boxes import overlap
from headwise.geometry.crop import Region
from headwise.geometry.regions import RegionSet, coincide
from headwise.neural.locator import NetworkLocator, Sigma, Tuning, log_odds
from headwise.neural.pose import PosePredictor
from headwise.research.training.networks.corpus import Face, Scene

_MEDIAN_OVER_SIGMA = 1.538  # of the length of a Gaussian vector in three dimensions
_SURE_MARGIN = 2.0  # in log odds, above what a still needs


class FalseFinds(NamedTuple):
    """How many a picture may have on average."""

    of_nobody: float
    of_people: float


def fit_sigma(predictor: PosePredictor, held_out: list[Face], exact: list[Face]) -> Sigma:
    """The scale comes from held-out labels.

    Those share the errors of whatever made them, so the floor is what more is needed on faces
    whose pose is known exactly.
    """
    error, guess = _errors(predictor, [f for f in held_out if math.isfinite(f.spread_deg)])
    scale, floor = float(np.median(error / guess)) / _MEDIAN_OVER_SIGMA, 0.0
    if exact:
        error, guess = _errors(predictor, exact)
        lacking = np.median((error / _MEDIAN_OVER_SIGMA) ** 2 - (scale * guess) ** 2)
        floor = math.sqrt(max(lacking, 0.0))
    return Sigma(round(scale, 3), round(floor, 2))


def fit_confidence(
    locator: NetworkLocator, scenes: list[Scene], most: FalseFinds, log: Log
) -> Tuning:
    """The locator's tuning, with a logistic regression on its evidence and thresholds on that.

    It is kept as it is if the scenes are too few to hold both true and false finds.
    """
    scenes = [*scenes, *map(_mirrored, scenes)]
    finds = [(*find, bool(scene.regions)) for scene in scenes for find in _finds(locator, scene)]
    if len({is_face for _, is_face, _ in finds}) < 2:
        return locator.tuning
    terms, is_face, of_people = (np.array(column) for column in zip(*finds, strict=True))
    detected = _weights(terms, is_face)
    undetected = _weights(terms[:, : len(locator.tuning.undetected_weights)], is_face)
    confidence, least = 0.5 + 0.5 * np.tanh(terms @ detected / 2), 0.5
    for people, share in enumerate(most):
        allowed = int(share * sum(bool(scene.regions) == people for scene in scenes))
        false = np.sort(confidence[~is_face & (of_people == people)])[::-1]
        least = max([least, *false[allowed : allowed + 1]])
    least = min(math.ceil(1000 * least) / 1000, 0.99)
    kept = (confidence[is_face] >= least).sum() / sum(len(scene.regions) for scene in scenes)
    log(f"a confidence of {least} finds {kept:.1%} of held-out faces")
    return replace(
        locator.tuning,
        detected_weights=detected,
        undetected_weights=undetected,
        min_confidence=least,
        sure_confidence=round(1 / (1 + math.exp(-log_odds(least) - _SURE_MARGIN)), 3),
    )


def _errors(predictor: PosePredictor, faces: Iterable[Face]) -> Array:
    """(true, guessed) geodesic errors in degrees."""
    pairs = []
    for picture, region, rotation, *_ in faces:
        prediction = predictor.predict(picture, predictor.predict(picture, region).region)
        error = rotations.geodesic_deg(prediction.rotation, rotation)
        pairs.append((error, math.degrees(prediction.error_rad)))
    return np.array(pairs).T


def _finds(locator: NetworkLocator, scene: Scene) -> Iterator[tuple[tuple[float, ...], bool]]:
    """The evidence for each candidate, and whether it is a face. Doubtful ones are left out."""
    taken, marked = RegionSet(), [region.box() for region in scene.regions + scene.ignore]
    for candidate in locator.detect(Frame(scene.picture), None):
        if taken.holds(candidate.region, candidate.score <= locator.min_nested_score):
            continue
        reading = locator.read(scene.picture, candidate)
        if reading is None or taken.holds(region := reading.prediction.region):
            continue
        is_face = any(coincide(region, face) for face in scene.regions)
        if is_face:
            taken.add(region)
        if is_face or all(overlap(region.box(), box) <= 0.1 for box in marked):
            yield reading.evidence, is_face


def _weights(terms: Array, is_face: Array) -> list[float]:
    fit = LogisticRegression().fit(terms[:, 1:], is_face)
    return np.round([*fit.intercept_, *fit.coef_[0]], 3).tolist()


def _mirrored(scene: Scene) -> Scene:
    def flipped(regions: list[Region]) -> list[Region]:
        return [r._replace(x=scene.picture.shape[1] - 1 - r.x, angle=-r.angle) for r in regions]

    return Scene(scene.picture[:, ::-1].copy(), flipped(scene.regions), flipped(scene.ignore))
