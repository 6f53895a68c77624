"""Who each track is, decided as a stream goes on."""

from dataclasses import dataclass
from itertools import count
from numbers import Integral

import numpy as np

from headwise.errors import UsageError
from headwise.neural.likeness import LikenessOdds
from headwise.tracking.looks import Looks, same_person_odds
from headwise.tracking.track import Track

_MOST_REMEMBERED = 500  # people out of view; those seen longest ago are forgotten
_SECOND_THOUGHTS = 5  # samples, up to which a newcomer may yet be recognised


def check_count(people: int | None) -> None:
    if people is not None and not (isinstance(people, Integral) and people >= 1):
        raise UsageError(f"people is a whole number from 1, got {people!r}")


@dataclass
class _Person:
    looks: Looks | None  # from their earlier tracks
    track: Track  # the latest

    def all_looks(self) -> Looks:
        return self.looks.joined(self.track.looks) if self.looks else self.track.looks


class Register:
    """With `people`, no more ids are given out, unless more heads are in view at once."""

    def __init__(self, people: int | None = None) -> None:
        self._count = people
        self._people: dict[int, _Person] = {}
        self._identities = count()
        self._known: dict[Track, tuple[int, int]] = {}  # the id, and the samples that it rests on

    def identify(self, in_view: list[Track], faces: LikenessOdds) -> dict[Track, int]:
        open_tracks = [track for track in in_view if self._is_open(track)]
        if open_tracks:
            self._decide(open_tracks, in_view, faces)
        return {track: self._known[track][0] for track in in_view}

    def _is_open(self, track: Track) -> bool:
        if track not in self._known:
            return True
        identity, samples = self._known[track]
        return samples < track.samples <= _SECOND_THOUGHTS and not self._people[identity].looks

    def _decide(self, tracks: list[Track], in_view: list[Track], faces: LikenessOdds) -> None:
        absent = {n: person for n, person in self._people.items() if person.track not in in_view}
        for odds, track, identity in self._ranked(tracks, absent, faces):
            full = track not in self._known and len(self._people) >= (self._count or np.inf)
            if track in tracks and identity in absent and (odds > 0 or full):
                tracks.remove(track)
                person = absent.pop(identity)
                self._known.pop(person.track, None)
                if track in self._known:
                    del self._people[self._known[track][0]]
                self._enter(identity, _Person(person.all_looks(), track))
        for track in tracks:
            identity = self._known[track][0] if track in self._known else next(self._identities)
            self._enter(identity, _Person(None, track))
        for identity in sorted(absent, key=lambda n: -absent[n].track.seen_s)[_MOST_REMEMBERED:]:
            del self._known[self._people.pop(identity).track]

    def _ranked(
        self, tracks: list[Track], absent: dict[int, _Person], faces: LikenessOdds
    ) -> list[tuple[float, Track, int]]:
        if not absent:
            return []
        theirs = Looks.stacked([person.all_looks() for person in absent.values()])
        table = same_person_odds(Looks.stacked([t.looks for t in tracks]), theirs, faces).tolist()
        pairs = [
            (odds, track, identity)
            for track, row in zip(tracks, table, strict=True)
            for (identity, person), odds in zip(absent.items(), row, strict=True)
            if not track.started_s <= person.track.seen_s < track.seen_s  # seen together
        ]
        return sorted(pairs, key=lambda pair: -pair[0])

    def _enter(self, identity: int, person: _Person) -> None:
        self._people[identity] = person
        self._known[person.track] = identity, person.track.samples
