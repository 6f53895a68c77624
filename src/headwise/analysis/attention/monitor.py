"""Attention as it happens."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from headwise.analysis.attention.looks import (
    LONGEST_UNSURE_S,
    MOST_SIGMA_DEG,
    Looking,
    along_rays,
    assumed_places,
    find_looks,
    turned_on,
)
from headwise.analysis.attention.rules import (
    AWAY_AFTER_S,
    AWAY_DEG,
    LONGEST_HIDDEN_AWAY_S,
    Event,
    EventKind,
    Rules,
    Target,
    same_place,
)
from headwise.analysis.attention.spells import IN, NEAR, OUT, Spell, levels
from headwise.analysis.attention.zones import ZonesLike
from headwise.analysis.directions import AHEAD, degrees_between, noses, usual_direction
from headwise.analysis.presence import is_skip
from headwise.arrays import Array
from headwise.errors import UsageError
from headwise.estimation.alignment import Angles
from headwise.head import Head

_Levels = dict[tuple[EventKind, Target], int]

_SAMPLE_EVERY_S, _SAMPLES = 0.25, 1200  # the usual direction is that of the last five minutes
_SETTLING_S, _LEARN_EVERY_S = 3.0, 2.0
_AWAY_WEIGHT = 0.1  # once settled: a look away must not soon become usual, yet a wrong start heals
_MOST_LOST = 100  # people who are remembered while out of view


class _Person:
    def __init__(self, identity: int) -> None:
        self.identity, self.box = identity, np.zeros(4)
        self.usual: Array | None = None
        self.samples: deque[tuple[float, ...]] = deque(maxlen=_SAMPLES)  # direction, weight
        self.sampled_s = self.learned_s = -math.inf
        self.recent: deque[tuple[float, float]] = deque(maxlen=64)  # time, degrees from usual
        self.lost_s: float | None = None
        self.turned = False
        self.sure: tuple[Head, float] | None = None
        self.spells: dict[tuple[EventKind, Target], Spell] = {}

    def trusted(self, head: Head, time_s: float) -> Head:
        if (head.sigma_deg or 0) <= MOST_SIGMA_DEG:
            self.sure = head, time_s
        if not self.sure or time_s - self.sure[1] >= LONGEST_UNSURE_S:
            return head
        sure = self.sure[0]
        stands = head.face_visible or not turned_on(noses(head.matrix), noses(sure.matrix))
        return sure if stands else head

    def learn(self, direction: Array, face_visible: bool, time_s: float) -> Array:
        if not face_visible:
            return AHEAD if self.usual is None else self.usual
        if self.usual is None or time_s - self.sampled_s >= _SAMPLE_EVERY_S:
            settled = len(self.samples) * _SAMPLE_EVERY_S > _SETTLING_S
            away = settled and ("away", None) in self.spells
            self.samples.append((*direction.tolist(), _AWAY_WEIGHT if away else 1.0))
            self.sampled_s = time_s
            if self.usual is None or not settled or time_s - self.learned_s >= _LEARN_EVERY_S:
                samples, self.learned_s = np.array(self.samples), time_s
                self.usual = usual_direction(samples[:, :3], samples[:, 3])
        return self.usual


class AttentionMonitor:
    """Tells of look-aways, zones and looks between people in one stream of tracked heads.

    Each event is told twice: with `end_s` None as soon as it has lasted long enough to count,
    and whole when it is over. This is where heads point, not gaze.

    Args:
        away_deg: How far from the usual direction is away.
        away_after: The seconds for which a head must be away.
        neutral: The usual yaw, pitch and roll. By default each person's is learned as they go,
            unless the tracker was recentred.
        zones: A TOML file, or a mapping such as `{"mirror": {"yaw": (-60, -35)}}`.
        size: The picture's width and height, which place heads better where there is no camera.

    Raises:
        UsageError: A number is out of range.
        InputError: The zones cannot be read.

    Example:
        >>> monitor = AttentionMonitor(away_deg=30, away_after=2)
        >>> for event in monitor.update(tracker.update(picture, time_s), time_s):
        ...     if event.event == "away" and event.end_s is None:
        ...         print("look ahead!")
    """

    def __init__(
        self,
        away_deg: float = AWAY_DEG,
        away_after: float = AWAY_AFTER_S,
        *,
        neutral: Angles | None = None,
        zones: ZonesLike = None,
        size: tuple[float, ...] | None = None,
    ) -> None:
        self._rules, self._size = Rules.checked(away_deg, away_after, neutral, zones), size
        self._looking: Looking = {}
        self._people: dict[int, _Person] = {}
        self._time_s, self._step_s = -math.inf, math.inf

    @property
    def ongoing(self) -> list[Event]:
        """The events that have been told and are not yet over."""
        return [
            Event(None, person.identity, *key, spell.start_s, None)
            for person in self._people.values()
            for key, spell in person.spells.items()
            if spell.counts and spell.start_s is not None
        ]

    def update(self, heads: Iterable[Head], time_s: float) -> list[Event]:
        """Take one frame.

        Args:
            heads: The frame's heads, from a `Tracker`. Pass frames without any, too.
            time_s: The frame's time. A step back ends every event and starts afresh.

        Returns:
            The events that began to count or ended with this frame.

        Raises:
            UsageError: A head has no `track_id`, or the time is not a finite number.
        """
        heads = list(heads)
        if not math.isfinite(time_s) or any(head.track_id is None for head in heads):
            raise UsageError("attention needs a finite time, and heads from a Tracker")
        events = self.finish() if time_s < self._time_s else []
        if is_skip(step_s := time_s - self._time_s, self._step_s):
            events += self._frame([], self._time_s + self._step_s)
        self._time_s, self._step_s = time_s, step_s or self._step_s
        return events + self._frame(heads, time_s)

    def finish(self) -> list[Event]:
        """End the stream.

        Returns:
            The events that were still going on, now with their ends.
        """
        end_s = self._time_s + (self._step_s if math.isfinite(self._step_s) else 0)
        self._time_s, self._step_s = -math.inf, math.inf
        return [event for who in list(self._people) for event in self._forget(who, end_s)]

    def _frame(self, heads: list[Head], time_s: float) -> list[Event]:
        in_view = {head.track_id: head for head in heads if head.track_id is not None}
        for who in in_view.keys() & self._people.keys():
            self._people[who].lost_s = None  # so that no newcomer takes their place
        lost = [person for who, person in self._people.items() if who not in in_view]
        events = [e for p in lost for e in self._step(p, self._hidden(p, time_s), NEAR, time_s)]
        for person in sorted(lost, key=lambda person: person.recent[-1][0])[:-_MOST_LOST]:
            events += self._forget(person.identity, time_s)
        for who, head in in_view.items():
            if who not in self._people:
                events += self._admit(who, np.array(head.box), time_s)
        trusted = {who: self._people[who].trusted(head, time_s) for who, head in in_view.items()}
        for (who, head), looks in zip(in_view.items(), self._looks(trusted), strict=True):
            person = self._people[who]
            events += self._step(person, self._seen(person, head, time_s) | looks, OUT, time_s)
        return events

    def _admit(self, who: int, box: Array, time_s: float) -> Iterator[Event]:
        """A face that was lost for long comes back under a new id, in the same place."""
        newcomer = _Person(who)
        for person in list(self._people.values()):
            if person.lost_s is not None and same_place(box, person.box):
                if person.turned and time_s - person.lost_s < LONGEST_HIDDEN_AWAY_S:
                    newcomer.usual, newcomer.samples = person.usual, person.samples
                yield from self._forget(person.identity, time_s)
        self._people[who] = newcomer

    def _seen(self, person: _Person, head: Head, time_s: float) -> _Levels:
        direction, rules = noses(head.matrix), self._rules
        usual = rules.given_direction(head.reference)
        if usual is None:
            usual = person.learn(direction, head.face_visible, time_s)
        off_deg = degrees_between(direction, usual)
        person.recent.append((time_s, float(off_deg)))
        person.box = np.array(head.box)
        found: _Levels = {("away", None): int(levels(off_deg - rules.away_deg))}
        for zone in rules.zones:
            found["zone", zone.name] = int(levels(zone.inside_deg(direction[None]))[0])
        return found

    def _hidden(self, person: _Person, time_s: float) -> _Levels:
        if person.lost_s is None:
            person.lost_s = time_s
            person.turned = self._rules.turning_away(*np.array(person.recent).T)
        if person.turned and time_s - person.lost_s < LONGEST_HIDDEN_AWAY_S:
            return {("away", None): IN, ("unseen", None): OUT}
        return {("away", None): OUT if person.turned else NEAR, ("unseen", None): IN}

    def _looks(self, in_view: dict[int, Head]) -> list[_Levels]:
        ids, heads = np.array(list(in_view)), list(in_view.values())
        if len(heads) < 2:
            return [{} for _ in heads]
        matrices = np.array([head.line_of_sight_matrix for head in heads])
        if all(head.position_mm is not None for head in heads):
            eyes_mm = np.array([head.position_mm for head in heads])
            # A neutral pose turns a head's axes away from those of its position.
            recentred = np.array([head.reference == "neutral" for head in heads])[:, None, None]
            given = np.array([head.matrix for head in heads])
            matrices = np.where(recentred, along_rays(eyes_mm) @ matrices, given)
        else:
            boxes = np.array([head.box for head in heads])
            matrices, eyes_mm = assumed_places(boxes, matrices, self._size)
        looks = find_looks(np.zeros(len(ids)), ids, noses(matrices), eyes_mm, self._looking)
        found: list[_Levels] = [{} for _ in heads]
        for other in np.unique(looks.target).tolist():
            for own, one_way, both_ways in zip(found, *looks.at(other), strict=True):
                own["looks_at", other], own["mutual", other] = one_way, both_ways
        return found

    def _step(self, person: _Person, found: _Levels, others: int, time_s: float) -> Iterator[Event]:
        """`others` is the level of whatever `found` does not name."""
        for key, level in found.items():
            if level == IN and key not in person.spells:
                person.spells[key] = Spell(self._rules.least_s(key[0]))
        for key, spell in list(person.spells.items()):
            counted = spell.counts
            if span := spell.step(time_s, found.get(key, others)):
                yield Event(None, person.identity, *key, *span)
            if spell.start_s is None:
                del person.spells[key]
            elif spell.counts and not counted:
                yield Event(None, person.identity, *key, spell.start_s, None)

    def _forget(self, who: int, time_s: float) -> Iterator[Event]:
        self._looking.pop(who, None)
        for key, spell in self._people.pop(who).spells.items():
            if span := spell.finish(time_s):
                yield Event(None, who, *key, *span)
