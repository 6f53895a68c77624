"""Gestures as they happen: the same finds as in a whole recording, each as soon as it is final."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from headwise.analysis.gestures.finding import LEAST_FRAMES, Gesture, GestureFinder
from headwise.analysis.gestures.model import LONGEST_GAP_S
from headwise.analysis.gestures.signals import RATE_HZ, turning
from headwise.arrays import Array
from headwise.head import Head

_CHECK_EVERY_S = 0.3
_LONGEST_S = 60.0  # an endless gesture is told in pieces, so that memory stays bounded


@dataclass
class _History:
    times: list[float] = field(default_factory=list)
    matrices: list[Array] = field(default_factory=list)
    sigmas: list[float | None] = field(default_factory=list)
    checked_s: float = -math.inf
    decided_s: float = -math.inf  # every candidate up to here has been dealt with
    told_s: float = -math.inf  # the end of the last gesture


class GestureDetector:
    """Finds nods, shakes and tilts in one stream of tracked heads.

    A gesture is reported about 1.4 s after it ends. A head whose face is not visible is a gap.

    Args:
        min_confidence: Report finds from this confidence up. Lower values miss fewer gestures
            and find more false ones. By default each gesture has the model's own threshold.

    Raises:
        UsageError: If `min_confidence` is not from 0 to 1.

    Example:
        >>> detector = GestureDetector()
        >>> for gesture in detector.update(tracker.update(picture, time_s), time_s):
        ...     print(gesture.track_id, gesture.gesture)
    """

    def __init__(self, min_confidence: float | None = None) -> None:
        self._finder = GestureFinder(min_confidence)
        settings = self._finder.model.settings
        self._past_s = (settings.past + 2) / RATE_HZ + LONGEST_GAP_S
        self._future_s = (settings.future + 2) / RATE_HZ
        self._people: dict[int | None, _History] = {}

    def update(self, heads: Iterable[Head], time_s: float) -> list[Gesture]:
        """Take one frame.

        Args:
            heads: The frame's tracked heads. Pass frames without any, too.
            time_s: The frame's time. A step back starts afresh.

        Returns:
            The gestures that became final with this frame.
        """
        found = []
        for identity, past in list(self._people.items()):
            if not 0 <= time_s - past.times[-1] <= LONGEST_GAP_S:
                found += self._decide(identity, self._people.pop(identity), math.inf)
        for head in (head for head in heads if head.face_visible):
            past = self._people.setdefault(head.track_id, _History())
            if past.times and time_s == past.times[-1]:
                continue
            past.times.append(time_s)
            past.matrices.append((head.raw or head).matrix)  # the live filter lags
            past.sigmas.append(head.sigma_deg)
            if time_s - past.checked_s >= _CHECK_EVERY_S:
                past.checked_s = time_s
                found += self._decide(head.track_id, past, time_s - self._future_s)
        return found

    def finish(self) -> list[Gesture]:
        """End the stream.

        Returns:
            The gestures that were still open.
        """
        people, self._people = self._people, {}
        return [g for who, past in people.items() for g in self._decide(who, past, math.inf)]

    def _decide(self, identity: int | None, past: _History, final_s: float) -> list[Gesture]:
        """The network's output up to `final_s` will not change with later frames."""
        if len(past.times) < LEAST_FRAMES:
            return []
        times, turns = np.array(past.times), turning(np.array(past.matrices))
        ready, open_s = [], final_s
        for found in self._finder.model.candidates(times, turns, np.array(past.sigmas, float)):
            if found.end_s < past.decided_s:
                continue
            found = found._replace(start_s=max(found.start_s, past.decided_s))
            if found.end_s < final_s:
                ready.append(found)
            elif final_s - found.start_s > _LONGEST_S:
                ready.append(found._replace(end_s=final_s))
            else:
                open_s = min(open_s, found.start_s)
        gestures = self._finder.measured(identity, times, turns, ready, past.told_s)
        past.decided_s = open_s - 0.5 / RATE_HZ
        past.told_s = gestures[-1].end_s if gestures else past.told_s
        old = int(np.searchsorted(times, open_s - self._past_s))
        del past.times[:old], past.matrices[:old], past.sigmas[:old]
        return gestures
