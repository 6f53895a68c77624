"""One person's gestures, from their poses over time."""

from typing import NamedTuple

import numpy as np

from headwise.analysis.gestures.model import (
    KINDS,
    LONGEST_GAP_S,
    Candidate,
    GestureModel,
    Kind,
    shipped_model,
)
from headwise.analysis.gestures.signals import turning
from headwise.analysis.gestures.strokes import measure
from headwise.analysis.series import unbroken
from headwise.arrays import Array
from headwise.errors import UsageError

LEAST_FRAMES = 4
_LEAST_STROKES = (2, 3, 2)  # by axis: a look aside and back is no shake


class Gesture(NamedTuple):
    """A nod, shake or tilt of one person's head.

    Attributes:
        track_id: The person.
        gesture: `nod`, `shake` or `tilt`.
        start_s: When its first stroke starts.
        end_s: When its last stroke ends.
        confidence: From 0 to 1: about the share of such finds that are right.
        cycles: Movements there and back; `count` in tables.
        amplitude_deg: From one extreme to the other.
    """

    track_id: int | None
    gesture: Kind
    start_s: float
    end_s: float
    confidence: float
    cycles: int
    amplitude_deg: float


def judged_seconds(times: Array) -> float:
    """The time in which frames are close enough to show a gesture."""
    parts = (p for p in unbroken(times, LONGEST_GAP_S) if p.stop - p.start >= LEAST_FRAMES)
    return float(sum(np.ptp(times[part]) for part in parts))


class GestureFinder:
    """Decides which of the network's candidates are gestures, and measures them."""

    def __init__(self, min_confidence: float | None = None, model: GestureModel | None = None):
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"the least confidence must be from 0 to 1, got {min_confidence}")
        self.model = model or shipped_model()
        self._thresholds = [
            calibration.threshold if min_confidence is None else min_confidence
            for calibration in self.model.calibrations
        ]

    def find(
        self, track_id: int | None, times: Array, matrices: Array, sigma_deg: Array
    ) -> list[Gesture]:
        """In order of time. `times` rise, and `sigma_deg` is NaN where it is not known."""
        found: list[Gesture] = []
        for part in unbroken(times, LONGEST_GAP_S):
            if part.stop - part.start >= LEAST_FRAMES:
                turns = turning(matrices[part])
                candidates = self.model.candidates(times[part], turns, sigma_deg[part])
                found += self.measured(track_id, times[part], turns, candidates)
        return found

    def measured(
        self,
        track_id: int | None,
        times: Array,
        turns: Array,
        candidates: list[Candidate],
        after_s: float = -np.inf,
    ) -> list[Gesture]:
        """The confident candidates as gestures, none starting before `after_s` or another's end."""
        found = []
        for axis, start_s, end_s, confidence in candidates:
            if confidence >= self._thresholds[axis]:
                extent = measure(times, turns[:, axis], start_s, end_s, _LEAST_STROKES[axis])
                if extent and extent.end_s > (start_s := max(extent.start_s, after_s)):
                    after_s = extent.end_s
                    found.append(
                        Gesture(track_id, KINDS[axis], start_s, after_s, confidence, *extent[2:])
                    )
        return found
