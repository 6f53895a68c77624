"""A detector, a screen, a judge and a pose network working together, on colour or on depth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.face import box_of
from headwise.head import Evidence
from headwise.neural.detector import NetworkDetector
from headwise.neural.pose import PosePredictor, Prediction
from headwise.stages import Candidate, Face, Origin, Pose

# The crop error that is accepted, and the most passes. A box is rough, and its padding should
# leave no trace.
_EFFORT: dict[Origin, tuple[float, int]] = {
    "detector": (1.0, 4),
    "earlier frame": (1.3, 4),
    "box": (0.15, 9),
}
_SCREEN_EFFORT, _MIRRORED_EFFORT = (3.0, 3), (1.1, 4)
_BOX_VIEWS, _BOX_ROUNDS, _DOUBTFUL_VIEWS = 10, 2, 4

type Look = Callable[[Array, Region], Prediction]


class Sigma(NamedTuple):
    """From the network's guess at its own error to `sigma_deg`."""

    scale: float = 1.0
    floor_deg: float = 0.0

    def of(self, prediction: Prediction) -> float:
        return math.hypot(self.scale * math.degrees(prediction.error_rad), self.floor_deg)


@dataclass(frozen=True)
class Tuning:
    """Every number that was chosen for one pair of networks. It is stored with them."""

    min_face: Sequence[float]  # by default: a share of the short side, and its least and most
    min_proposal: float  # of the detector's score
    min_nested_score: float
    min_first_look: float  # of the screen's or pose network's score: less ends the looking
    detected_weights: Sequence[float]  # of a `Reading`'s evidence, for the log odds of a face
    undetected_weights: Sequence[float]  # the same, with no detector's word
    min_confidence: float
    min_undetected_confidence: float
    sure_confidence: float
    zooms: Sequence[float] = (1.0,)  # of `min_face`: the detector runs once for each
    views: int = 1
    doubtful_scores: Sequence[float] = (0.0, 0.0)  # a detection between them gets more views
    # With less, a proposal is given up: during and after screening, during and after reading.
    min_odds_so_far: Sequence[float] = (-99.0,) * 4
    judged_below_odds: float = -99.0  # a screened proposal with less gets the judge's word as well


def log_odds(score: float) -> float:
    return math.log(max(score, 1e-9) / max(1 - score, 1e-9))


def _evidence(*scores: float) -> tuple[float, ...]:
    return 1.0, *(min(max(log_odds(score), -12.0), 12.0) for score in scores)


class Reading(NamedTuple):
    prediction: Prediction  # the pose network's last word
    evidence: tuple[float, ...]  # what `confidence` weighs; a detection adds its terms at the end

    @classmethod
    def of(cls, prediction: Prediction, *other_scores: float) -> Reading:
        return cls(prediction, _evidence(prediction.score, *other_scores))


class NetworkLocator:
    """The detector proposes, the screen and the pose network refine, and all judge the face."""

    trusts_boxes = False

    def __init__(
        self,
        detector: NetworkDetector,
        predictor: PosePredictor,
        tuning: Tuning,
        sigma: Sigma = Sigma(),  # noqa: B008
        reads: Evidence = "colour",
        screen: PosePredictor | None = None,
        judge: PosePredictor | None = None,
    ) -> None:
        self._detector, self.predictor, self.tuning = detector, predictor, tuning
        self._sigma, self._reads, self._screen = sigma, reads, screen
        self._judge = judge or screen
        self._zooms = [min(max(zoom, 0.5), 4.0) for zoom in tuning.zooms]
        self.min_nested_score = tuning.min_nested_score
        self.min_confidence: dict[Origin, float] = {
            "detector": tuning.min_confidence,
            "box": tuning.min_undetected_confidence,
            "earlier frame": tuning.min_undetected_confidence,
        }

    def detect(
        self, frame: Frame, min_face: float | None, known: Sequence[Region] = ()
    ) -> list[Candidate]:
        min_face = min_face or self._default_min_face(min(frame.pixels.shape[:2]))
        candidates = [
            candidate
            for zoom in self._zooms
            for candidate in self._detector.detect(
                frame.pixels, min_face * zoom, self.tuning.min_proposal
            )
        ]
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def refine(self, frame: Frame, candidate: Candidate) -> Face | None:
        if (reading := self.read(frame.pixels, candidate)) is None:
            return None
        tuning = self.tuning
        detected = candidate.origin == "detector"
        weights = tuning.detected_weights if detected else tuning.undetected_weights
        confidence = 0.5 + 0.5 * math.tanh(math.sumprod(weights, reading.evidence) / 2)
        return self._face(reading.prediction, confidence, confidence >= tuning.sure_confidence)

    def read(self, picture: Array, candidate: Candidate) -> Reading | None:
        """What the networks make of a candidate; None where one sees no face at all."""
        if candidate.origin == "detector" and self._screen and self._judge:
            return self._read_screened(self._screen, self._judge, picture, candidate)
        if candidate.origin == "earlier frame" and self._judge and _is_cut(candidate, picture):
            # The pose network alone would let the crop slide onto the part that is in view.
            centred = self._judge.predict(picture, candidate.region).region
            candidate = candidate._replace(region=centred)
        if (settled := self._settled(picture, candidate)) is None:
            return None
        prediction = self._over_views(picture, settled, candidate.origin)
        if candidate.origin == "detector":
            return Reading.of(prediction, candidate.score)
        return Reading.of(prediction)

    def _read_screened(
        self, screen: PosePredictor, judge: PosePredictor, picture: Array, candidate: Candidate
    ) -> Reading | None:
        """The evidence is weighed as it comes, so that clutter is given up early."""
        while_screening, once_screened = self.tuning.min_odds_so_far[:2]
        odds = partial(self._odds, candidate.score)
        screened = self._looked(
            screen.predict,
            picture,
            candidate.region,
            _SCREEN_EFFORT,
            lambda s: odds(s) > while_screening,
        )
        clear = screened is not None and odds(screened.score) >= self.tuning.judged_below_odds
        if screened and not clear:
            screened = judge.predict(picture, screened.region)
        if screened is None or odds(screened.score) < once_screened:
            return None
        starts = screened.region, candidate.region
        settled, doubtful = self._best_of(clear, starts, picture, partial(odds, screened.score))
        if settled is None:
            return None
        prediction = self._over_views(picture, settled, candidate.origin)
        if doubtful:  # the judge is best where the crop is right
            screened = judge.predict_views(picture, prediction.region, 2)
        return Reading.of(prediction, candidate.score, screened.score)

    def _best_of(
        self,
        clear: bool,
        starts: tuple[Region, Region],
        picture: Array,
        odds: Callable[[float], float],
    ) -> tuple[Prediction | None, bool]:
        """The pose network's reading, and whether that from the first start was doubtful.

        Only then is the second tried: the screen may misplace a masked or half-hidden face.
        """
        tuning, (while_reading, once_read) = self.tuning, self.tuning.min_odds_so_far[2:]

        mirrored = self._mirrored(clear)  # on clutter it would be wasted
        look = mirrored or self.predictor.predict
        effort = _MIRRORED_EFFORT if mirrored else _EFFORT["detector"]

        def hopeful(score: float) -> bool:
            return odds(score) > while_reading

        def read_from(start: Region) -> Prediction | None:
            return self._looked(look, picture, start, effort, hopeful)

        best = read_from(starts[0])
        doubtful = best is None or best.score < tuning.doubtful_scores[1]
        if doubtful and hopeful(best.score if best else tuning.min_first_look):
            both = filter(None, (best, read_from(starts[1])))
            best = max(both, key=lambda found: found.score, default=None)
        return best if best and odds(best.score) >= once_read else None, doubtful

    def _odds(self, detected: float, screened: float, read: float = 0.5) -> float:
        """The log odds of a face, from the networks' scores so far."""
        return math.sumprod(self.tuning.detected_weights, _evidence(read, detected, screened))

    def _default_min_face(self, short_side: int) -> float:
        share, least, most = self.tuning.min_face
        return min(max(share * short_side, least), most)

    def _settled(self, picture: Array, candidate: Candidate) -> Prediction | None:
        look = self._mirrored(candidate.mirror) or self.predictor.predict
        return self._looked(look, picture, candidate.region, _EFFORT[candidate.origin])

    def _mirrored(self, wanted: bool) -> Look | None:
        """A pass that adds the mirror image. A model that ends with more views needs none."""
        if wanted and self.tuning.views == 1:
            return partial(self.predictor.predict_views, count=2)
        return None

    def _looked(
        self,
        look: Look,
        picture: Array,
        region: Region,
        effort: tuple[float, int],
        hopeful: Callable[[float], bool] = bool,
    ) -> Prediction | None:
        """Crop again where the network says, until it is content or its score leaves no hope."""
        tolerance, passes = effort
        for _ in range(passes):
            prediction = look(picture, region)
            region = prediction.region
            if prediction.score < self.tuning.min_first_look or not hopeful(prediction.score):
                return None
            if prediction.crop_error < tolerance:
                break
        return prediction if _in_picture(region, picture) else None

    def _over_views(self, picture: Array, prediction: Prediction, origin: Origin) -> Prediction:
        views = _BOX_VIEWS if origin == "box" else self.tuning.views
        for _ in range(_BOX_ROUNDS * (origin == "box")):  # single crops settle only roughly
            prediction = self.predictor.predict_views(picture, prediction.region, views)
        least, most = self.tuning.doubtful_scores
        if origin == "detector" and least < prediction.score < most:
            views = max(views, _DOUBTFUL_VIEWS)
        if views == 1:
            return prediction
        return self.predictor.predict_views(picture, prediction.region, views)

    def _face(self, prediction: Prediction, confidence: float, sure: bool) -> Face:
        region, rotation = prediction[:2]
        pose = Pose(rotation, box_of(region, rotation), self._sigma.of(prediction), self._reads)
        return Face(region, confidence, sure, pose)


def _is_cut(candidate: Candidate, picture: Array) -> bool:
    (x, y, side, *_), (height, width) = candidate.region, picture.shape[:2]
    return min(x, y, width - x, height - y) < side / 2


def _in_picture(region: Region, picture: Array) -> bool:
    height, width = picture.shape[:2]
    return (
        0 <= region.x < width
        and 0 <= region.y < height
        and 6 < region.side < 3 * max(width, height)
    )
