"""Group a whole recording's tracks into people."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.neural.likeness import LikenessOdds
from headwise.tracking.looks import Looks, same_person_odds

_AT_ONCE, _MOST_CARRIED = 1000, 2000  # tracks, and people from before them: memory is their square
_BEYOND_DOUBT = 4.0  # log odds that join two tracks whatever the count says


class Span(NamedTuple):
    """A finished track."""

    first: int  # frames, counted as they were read
    last: int
    looks: Looks


def group(
    spans: Sequence[Span],
    faces: LikenessOdds,
    people: int | None = None,
    convincing: Callable[[list[int]], bool] = bool,
) -> list[list[int]]:
    """Each person's tracks, as places in `spans`, in the order in which people first appear.

    The likeliest pair is joined, again and again, but never two heads that share a frame.
    People who are not `convincing` are left out, and then the rest are joined down to `people`.
    """
    order = sorted(range(len(spans)), key=lambda n: spans[n].first)
    groups, settled = _Groups(faces), list[list[int]]()
    for start in range(0, len(order), _AT_ONCE):
        recent = np.argsort(groups.last)[::-1]
        settled += [groups.members[n] for n in recent[_MOST_CARRIED:]]
        groups.keep(recent[:_MOST_CARRIED])
        groups.add({n: spans[n] for n in order[start : start + _AT_ONCE]})
        groups.join(_BEYOND_DOUBT if people else 0.0)
    groups.keep(np.flatnonzero([convincing(members) for members in groups.members]))
    if people:
        groups.join(-math.inf, people)
    found = [*filter(convincing, settled), *groups.members]
    return sorted(found, key=lambda members: min((spans[n].first, n) for n in members))


class _Groups:
    def __init__(self, faces: LikenessOdds) -> None:
        self._faces = faces
        self.members: list[list[int]] = []
        self.last = np.zeros(0, int)
        self._looks: list[Looks] = []
        self._together = np.zeros((0, 0), bool)

    def keep(self, rows: Array) -> None:
        self.members, self._looks = [self.members[n] for n in rows], [self._looks[n] for n in rows]
        self.last, self._together = self.last[rows], self._together[np.ix_(rows, rows)]

    def add(self, spans: dict[int, Span]) -> None:
        """They start no earlier than any that were added before."""
        known = len(self.members)
        first = np.array([-1] * known + [span.first for span in spans.values()])
        self.last = np.append(self.last, [span.last for span in spans.values()])
        together = (first[:, None] <= self.last) & (first <= self.last[:, None])
        together[:known, :known], self._together = self._together, together
        self.members += [[number] for number in spans]
        self._looks += [span.looks for span in spans.values()]

    def join(self, least_odds: float, down_to: int = 1) -> None:
        if (left := len(self.members)) <= down_to:
            return
        everyone, barred = Looks.stacked(self._looks), self._together
        odds = np.where(barred, -np.inf, same_person_odds(everyone, everyone, self._faces))
        partner, alive = odds.argmax(1), np.ones(left, bool)
        while left > down_to:
            a = int(odds[np.arange(len(odds)), partner].argmax())
            if not odds[a, b := int(partner[a])] > least_odds:
                break
            self._absorb(a, b)
            left, alive[b] = left - 1, False
            for field, value in zip(everyone, self._looks[a], strict=True):
                field[a] = value
            row = same_person_odds(everyone.row(slice(a, a + 1)), everyone, self._faces)[0]
            odds[b] = odds[:, b] = -np.inf
            odds[a] = odds[:, a] = np.where(barred[a] | ~alive, -np.inf, row)
            stale = alive & ((partner == a) | (partner == b))
            partner[stale] = odds[stale].argmax(1)
        self.keep(np.flatnonzero(alive))

    def _absorb(self, a: int, b: int) -> None:
        self.members[a] += self.members[b]
        self._looks[a] = self._looks[a].joined(self._looks[b])
        self.last[a] = max(self.last[a], self.last[b])
        self._together[a] = self._together[:, a] = self._together[a] | self._together[b]
