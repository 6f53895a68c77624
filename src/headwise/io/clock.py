"""Times that only go forwards, from a recording's own stamps."""

import math

_LEAST_STEP_S = 0.001


class Clock:
    """Seconds from the first stamp. Where stamps start again, as at a join, time carries on.

    A step forward of more than `longest_gap_s` is such a join too.
    """

    def __init__(self, longest_gap_s: float = math.inf) -> None:
        self._longest_gap_s = longest_gap_s
        self._stamp_s: float | None = None
        self._time_s: float | None = None
        self._period_s = 0.0
        self.origin_s = 0.0  # the stamp that would be at time zero

    def tick(self, stamp_s: float | None, period_s: float, may_restart: bool = True) -> float:
        """The time of the next frame, which is shown for `period_s`."""
        last_s, expected_s = self._time_s, (self._time_s or 0.0) + self._period_s
        if stamp_s is None or stamp_s == self._stamp_s:
            time_s = expected_s
        elif self._stamp_s is None or self._is_join(stamp_s - self._stamp_s, may_restart):
            time_s, self.origin_s = expected_s, stamp_s - expected_s
        else:
            time_s = stamp_s - self.origin_s
        if last_s is not None and time_s <= last_s:
            time_s = last_s + _LEAST_STEP_S
        self._time_s, self._period_s = time_s, period_s
        self._stamp_s = self._stamp_s if stamp_s is None else stamp_s
        return round(time_s, 9)

    def _is_join(self, step_s: float, may_restart: bool) -> bool:
        return step_s > self._longest_gap_s + self._period_s or (step_s < 0 and may_restart)


class Sampler:
    """Keeps the first frame in each 1 / `rate` of a second; with no rate, every frame."""

    def __init__(self, rate: float | None) -> None:
        self._rate, self._taken = rate, -1

    def slot(self, time_s: float) -> int:
        return math.floor((time_s + _LEAST_STEP_S) * (self._rate or 0))  # files round their times

    def wants(self, time_s: float | None) -> bool:
        if self._rate is None or time_s is None:
            return True
        earlier, self._taken = self._taken, self.slot(time_s)
        return self._taken > earlier
