"""Confidence, from clips of people whom the network has not seen."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from headwise.analysis.gestures.finding import GestureFinder
from headwise.analysis.gestures.model import (
    KINDS,
    Calibration,
    log_odds,
)
from headwise.research.training.gestures import motion
from headwise.research.training.gestures.episodes import Episodes
from headwise.research.training.gestures.scoring import Verdict

_GENERATED_EACH, _GENERATED_OTHERS = 60, 200
_THRESHOLD = 0.5  # more likely right than wrong; F1 is flat about it, so a search finds only noise
_TOO_WEAK = "krsl"  # its unmarked clips show the same dips as its nods


def generated_verdicts(
    finder: GestureFinder, episodes: Episodes, rng: Generator
) -> Iterator[Verdict]:
    """The only tilts that there are, and the only looks and noisy faces."""
    clips: list[tuple[str, motion.Motion]] = [
        *((k, motion.gesture(rng, n)) for n, k in enumerate(KINDS) for _ in range(_GENERATED_EACH)),
        *(("none", f(rng)) for f in (motion.look, motion.fidget) for _ in range(_GENERATED_OTHERS)),
    ]
    for label, clip in clips:
        turns = np.pad(clip.turns, ((motion.FINE_HZ,) * 2, (0, 0)), "edge")
        times, turns, sigma_deg = episodes.tracked(turns, 0, len(turns) / motion.FINE_HZ, rng)
        found = finder.measured(0, times, turns, finder.model.candidates(times, turns, sigma_deg))
        yield from (Verdict.on("generated", label, kind, found) for kind in KINDS)


def calibrate(verdicts: list[Verdict]) -> Calibration:
    """For one kind of gesture: Platt's scaling of the finds' scores."""
    verdicts = [verdict for verdict in verdicts if verdict.source != _TOO_WEAK]
    truth, scores = np.array([v.truth for v in verdicts]), np.array([v.score for v in verdicts])
    found = scores > 0
    fitted = LogisticRegression().fit(log_odds(scores[found])[:, None], truth[found])
    return Calibration(float(fitted.coef_[0, 0]), float(fitted.intercept_[0]), _THRESHOLD)
