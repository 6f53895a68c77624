"""What counts as an event, for recordings and for streams alike."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from headwise.analysis.attention.zones import Zone, ZonesLike, load_zones
from headwise.analysis.directions import noses
from headwise.arrays import Array
from headwise.errors import UsageError
from headwise.estimation.alignment import Alignment, Angles
from headwise.geometry import rotations

type EventKind = Literal["away", "zone", "looks_at", "mutual", "unseen"]
type Target = str | int | None

AWAY_DEG, AWAY_AFTER_S = 30.0, 2.0
LONGEST_HIDDEN_AWAY_S = 30.0  # after which someone who turned away and vanished is `unseen`
LAST_SEEN_S = 0.3  # the time before a loss that tells whether the head was turning away
_LEAST_S = {"zone": 0.3, "looks_at": 0.5, "mutual": 0.5, "unseen": 0.5}


class Event(NamedTuple):
    """A stretch of one person's attention.

    Attributes:
        source: The video; None from an `AttentionMonitor`.
        track_id: The person.
        event: `away`, `zone`, `looks_at`, `mutual` or `unseen`.
        target: The zone's name or the other person's id; else None.
        start_s: When it began.
        end_s: When it ended; None while it goes on, in a stream.
        name: The person's, if they have one.
        target_name: The other person's, if there is one and they have one.
    """

    source: str | None
    track_id: int
    event: EventKind
    target: Target
    start_s: float
    end_s: float | None
    name: str | None = None
    target_name: str | None = None


@dataclass(frozen=True)
class Rules:
    away_deg: float = AWAY_DEG
    away_after: float = AWAY_AFTER_S
    neutral: Angles | None = None
    zones: tuple[Zone, ...] = ()

    @classmethod
    def checked(
        cls, away_deg: float, away_after: float, neutral: Angles | None, zones: ZonesLike = None
    ) -> Self:
        if not 0 < away_deg < 180:
            raise UsageError(f"--away-deg lies between 0 and 180 degrees, got {away_deg}")
        if not 0 <= away_after < math.inf:
            raise UsageError(f"--away-after is a number of seconds from 0, got {away_after}")
        return cls(away_deg, away_after, Alignment(neutral=neutral).neutral, load_zones(zones))

    def least_s(self, kind: EventKind) -> float:
        return self.away_after if kind == "away" else _LEAST_S[kind]

    def given_direction(self, reference: str | None) -> Array | None:
        """The usual direction, if the user has set it here or when the poses were made."""
        if self.neutral is None and reference != "neutral":
            return None
        return noses(rotations.from_euler((0, 0, 0) if self.neutral is None else self.neutral))

    def turning_away(self, times: Array, off_deg: Array) -> bool:
        """Whether a face that was lost after these frames was away, or about to be."""
        first = np.searchsorted(times, times[-1] - LAST_SEEN_S)
        times, off_deg = times[first:], off_deg[first:]
        speed = (off_deg[-1] - off_deg[0]) / max(times[-1] - times[0], LAST_SEEN_S / 2)
        if off_deg[-1] <= self.away_deg / 2:
            return False
        return bool(off_deg[-1] + max(speed, 0) * LAST_SEEN_S > self.away_deg)


def same_place(boxes: Array, box: Array) -> Array:
    """Whether a new id at each of `boxes` may be the face that was last seen at `box`."""
    apart = np.linalg.norm(boxes[..., :2] + boxes[..., 2:] / 2 - box[:2] - box[2:] / 2, axis=-1)
    return apart < np.minimum(boxes[..., 3], box[3]) * 1.2
