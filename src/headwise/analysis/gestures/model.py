"""The gesture network, with the numbers that turn its output into finds."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from headwise.analysis.gestures.signals import RATE_HZ, grid, signals
from headwise.analysis.series import runs
from headwise.arrays import Array
from headwise.io.archive import Archive, open_archive

type Kind = Literal["nod", "shake", "tilt"]
KINDS: tuple[Kind, ...] = ("nod", "shake", "tilt")  # in the order of their axes
SHIPPED_PATH = Path(__file__).parents[2] / "shipped" / "gestures.headwise"
LONGEST_GAP_S = 0.26  # between two frames of one gesture
_STEPS_AT_ONCE = 4096  # keeps the layers in the processor's cache


class Calibration(NamedTuple):
    """For one kind of gesture: confidence is logistic in the log odds of a find's score."""

    slope: float = 1.0
    offset: float = 0.0
    threshold: float = 0.0
    """The least confidence that is reported by default."""

    def confidence(self, score: float) -> float:
        return float(1 / (1 + np.exp(-self.slope * log_odds(score) - self.offset)))


def log_odds(score: Array | float) -> Array:
    score = np.clip(score, 1e-4, 1 - 1e-4)
    return np.log(score / (1 - score))


class Candidate(NamedTuple):
    axis: int
    start_s: float
    end_s: float
    confidence: float


@dataclass(frozen=True)
class Settings:
    past: int
    future: int
    """Steps that the network reads before and after the one that it judges."""
    least_chance: float
    """A candidate lasts while the chance of any gesture stays above this."""
    score_steps: int
    """Its score is the highest mean chance over this many steps."""


class GestureModel:
    def __init__(self, archive: Archive) -> None:
        from headwise.neural.runtime import Runtime

        self._network = Runtime().load(archive.network("gestures"))
        self.settings = Settings(**archive.description["settings"])
        self.calibrations = [Calibration(**archive.description["calibration"][k]) for k in KINDS]

    def candidates(self, times: Array, turns: Array, sigma_deg: Array) -> list[Candidate]:
        """What may be gestures, in two or more frames without a gap. None overlap."""
        at = grid(times)
        chances = self._chances(times, turns, sigma_deg, at)
        window = np.ones(self.settings.score_steps) / self.settings.score_steps
        kinds = np.where(chances.max(axis=0) > self.settings.least_chance, chances.argmax(0), -1)
        found = []
        for axis, calibration in enumerate(self.calibrations):
            for first, last in runs(kinds == axis).tolist():
                score = np.convolve(chances[axis, first:last], window).max()
                found.append(
                    Candidate(
                        axis, float(at[first]), float(at[last - 1]), calibration.confidence(score)
                    )
                )
        return sorted(found, key=lambda candidate: candidate.start_s)

    def _chances(self, times: Array, turns: Array, sigma_deg: Array, at: Array) -> Array:
        past, future = self.settings.past, self.settings.future
        padded = at[0] + np.arange(-past, len(at) + future) / RATE_HZ
        inputs = signals(times, turns, sigma_deg, padded)[None]
        parts = (
            self._network.run(inputs[:, :, first : first + past + _STEPS_AT_ONCE + future].copy())
            for first in range(0, len(at), _STEPS_AT_ONCE)
        )
        return np.concatenate(list(parts), axis=2)[0]


@cache
def shipped_model() -> GestureModel:
    return GestureModel(open_archive(SHIPPED_PATH))
