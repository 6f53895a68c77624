"""From a verdict on each frame to events that noise does not split."""

import math

import numpy as np

from headwise.arrays import Array

OUT, NEAR, IN = range(3)
MARGIN_DEG = 4.0
_BRIDGED_S = 0.25  # a shorter time well outside does not end an event
_LINGER_S = 2.0  # nor does a shorter time within the margin
_LEAST_SHARE = 1 / 3  # of its time that an event is really inside, so that stray frames make none

Span = tuple[float, float]


def levels(inside_deg: Array) -> Array:
    """IN, NEAR or OUT, from how far inside a boundary each direction lies."""
    return (inside_deg > 0).astype(np.int8) + (inside_deg > -MARGIN_DEG)


class Spell:
    """Follows one condition over time. An event runs from its first moment IN to its last.

    It gives the same events whether it is told of every frame, or only of changes.
    """

    def __init__(self, least_s: float) -> None:
        self._least_s = least_s
        self._level, self._since_s = OUT, -math.inf
        self._left_s = self._inside_s = 0.0
        self.start_s: float | None = None
        self.counts = False
        """Whether the spell under way has lasted long enough to be an event."""

    def step(self, time_s: float, level: int) -> Span | None:
        """`level` holds from `time_s` on. Returns an event that is now known to be over."""
        ended = None
        if self.start_s is not None:
            if self._level == IN:
                self._inside_s += time_s - self._left_s
                self._left_s, length_s = time_s, time_s - self.start_s
                if length_s >= self._least_s - 1e-6 and self._inside_s >= _LEAST_SHARE * length_s:
                    self.counts = True
            elif time_s - self._left_s > _LINGER_S or (
                self._level == OUT and time_s - self._since_s > _BRIDGED_S
            ):
                ended = self._close()
        if level != self._level:
            self._level, self._since_s = level, time_s
        if level == IN:
            self._left_s = time_s
            if self.start_s is None:
                self.start_s, self._inside_s = time_s, 0.0
        return ended

    def finish(self, time_s: float) -> Span | None:
        return self.step(time_s, OUT) or self._close()

    def _close(self) -> Span | None:
        span = (self.start_s, self._left_s) if self.start_s is not None and self.counts else None
        self.start_s, self.counts = None, False
        return span


def spans(times: Array, states: Array, end_s: float, least_s: float) -> list[Span]:
    """The events in a whole series of levels, the last of which holds until `end_s`."""
    changes, spell = np.flatnonzero(np.diff(states, prepend=OUT)), Spell(least_s)
    ended = [*map(spell.step, times[changes].tolist(), states[changes].tolist(), strict=True)]
    return [span for span in (*ended, spell.finish(end_s)) if span]
