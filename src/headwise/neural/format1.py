"""The networks in model files of format 1, which keep the rules that they were tuned with."""

import math
from typing import Any

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.head import Evidence
from headwise.neural.detector import NetworkDetector
from headwise.neural.locator import NetworkLocator, Sigma, Tuning, log_odds
from headwise.neural.pose import PosePredictor, Prediction
from headwise.stages import Candidate, Face, Origin

_MIN_SCORE: dict[Origin, float] = {"box": 0.9, "earlier frame": 0.5}


class Format1Locator(NetworkLocator):
    """Its confidence is the pose network's score alone, and it retries faces on their side."""

    def __init__(
        self,
        detector: NetworkDetector,
        predictor: PosePredictor,
        description: dict[str, Any],
        sigma: Sigma,
        reads: Evidence,
    ) -> None:
        scores = description["scores" if reads == "colour" else "depth_scores"]
        self._accept = float(scores["accept"])
        self._min_score = _MIN_SCORE | {"detector": float(scores.get("least", 0.03))}
        tuning = Tuning(
            min_face=(),
            min_proposal=float(scores["propose"]),
            min_nested_score=0.95,
            min_first_look=0.03,
            detected_weights=(),
            undetected_weights=(),
            min_confidence=0.0,
            min_undetected_confidence=0.0,
            sure_confidence=0.5,
            zooms=scores.get("zooms", (1.0,)),
            views=int(description.get("views", 1)),
        )
        super().__init__(detector, predictor, tuning, sigma, reads)

    def refine(self, frame: Frame, candidate: Candidate) -> Face | None:
        prediction, detected = (
            self._settled(frame.pixels, candidate),
            candidate.origin == "detector",
        )
        if detected and self._reads == "colour" and not _is_clear(prediction):
            prediction = self._turned(frame.pixels, candidate, prediction)
        if prediction is None or prediction.score < self._min_score[candidate.origin]:
            return None
        margin = log_odds(prediction.score) + 3 * log_odds(candidate.score) - self._accept
        if detected and margin < 0:
            return None
        sure = margin >= 4 and prediction.score >= self.tuning.sure_confidence
        prediction = self._over_views(frame.pixels, prediction, candidate.origin)
        return self._face(prediction, prediction.score, sure)

    def _default_min_face(self, short_side: int) -> float:
        return max(short_side / 20, min(32.0, short_side / 15), 12.0)

    def _turned(
        self, picture: Array, candidate: Candidate, upright: Prediction | None
    ) -> Prediction | None:
        if max(candidate.score, upright.score if upright else 0.0) < 0.7:
            return upright
        starts = (candidate.region._replace(angle=turn * math.pi / 2) for turn in (1, -1))
        turned = (self._settled(picture, Candidate(start)) for start in starts)
        return min(
            filter(None, filter(_is_clear, turned)), key=lambda p: p.error_rad, default=upright
        )


def _is_clear(prediction: Prediction | None) -> bool:
    return prediction is not None and prediction.score > 0.9 and prediction.error_rad < 0.15
