"""The attention events in a pose table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from headwise.analysis.attention.looks import (
    LONGEST_UNSURE_S,
    MOST_SIGMA_DEG,
    Looks,
    assumed_places,
    find_looks,
    turned_on,
)
from headwise.analysis.attention.rules import (
    LONGEST_HIDDEN_AWAY_S,
    Event,
    EventKind,
    Rules,
    Target,
    same_place,
)
from headwise.analysis.attention.spells import IN, NEAR, OUT, levels, spans
from headwise.analysis.directions import degrees_between, noses, usual_direction
from headwise.analysis.presence import Sightings, frame_ends, sightings
from headwise.arrays import Array
from headwise.poses.people import names_of
from headwise.poses.table import NO_ID, PoseTable

_OWN_USUAL_S = 10.0  # a face that returns under a new id needs this long to show its own


class _Signal(NamedTuple):
    kind: EventKind
    target: Target
    seen: Array  # a level for each of the person's rows
    lost: Array | int = NEAR  # one for each time that they are lost
    long_lost: int = NEAR


def find_attention(name: str, source: PoseTable, rules: Rules, looks: bool = True) -> list[Event]:
    """One source's events in the order in which they start, with or without looks at people."""
    people = source.by_person()
    if not people:
        return []
    seen, targets = sightings(source, people), _looks(source) if looks else {}
    successors = _successors(people, seen)
    last_s = float(frame_ends(source)[-1])
    events, inherited = list[Event](), dict[int, Array]()
    for who in sorted(people, key=lambda who: seen[who].times[0]):
        own, directions = seen[who], noses(people[who].rotations)
        direction = rules.given_direction(people[who]["reference"][-1])
        visible = people[who].face_visible
        faces, seconds = directions[visible], own.seconds[visible]
        if direction is None and seconds.sum() < _OWN_USUAL_S:
            direction = inherited.get(who)
        usual = usual_direction(faces, seconds) if direction is None else direction
        off_deg = degrees_between(directions, usual)
        turned = np.array(
            [rules.turning_away(own.times[: row + 1], off_deg[: row + 1]) for row in own.lost]
        )
        end_s = float(seen[successors[who]].times[0]) if who in successors else last_s
        if who in successors and turned[-1] and end_s - own.ends[-1] < LONGEST_HIDDEN_AWAY_S:
            inherited[successors[who]] = usual
        signals = [
            _Signal(
                "away", None, levels(off_deg - rules.away_deg), np.where(turned, IN, NEAR), OUT
            ),
            _Signal("unseen", None, np.full(len(off_deg), OUT), np.where(turned, OUT, IN), IN),
            *(_Signal("zone", z.name, levels(z.inside_deg(directions))) for z in rules.zones),
            *(_look_signals(targets[who]) if looks else ()),
        ]
        events += _events(name, who, own, signals, end_s, rules)
    names: dict[Target, str] = dict(names_of(source).items())
    events = [
        e._replace(name=names.get(e.track_id), target_name=names.get(e.target)) for e in events
    ]
    return sorted(events, key=lambda event: (event.start_s, event.track_id))


def _successors(people: dict[int, PoseTable], seen: dict[int, Sightings]) -> dict[int, int]:
    """For each id that ends, the first to begin in its place afterwards."""
    ids = sorted(people, key=lambda who: seen[who].times[0])
    starts = np.array([seen[who].times[0] for who in ids])
    boxes = np.concatenate([people[who][:1].boxes for who in ids])
    found = {}
    for who, person in people.items():
        heirs = (starts > seen[who].times[-1]) & same_place(boxes, person[-1:].boxes[0])
        if heirs.any():
            found[who] = ids[heirs.argmax()]
    return found


def _looks(source: PoseTable) -> dict[int, Looks]:
    """Each person's rows, with ids as targets."""
    heads = source[source["track_id"] != NO_ID]
    matrices, eyes_mm = heads.unaligned()
    if np.isnan(eyes_mm).all() and not np.isnan(heads.boxes).all():
        matrices, eyes_mm = assumed_places(heads.boxes, matrices, source.provenance.size)
    ids, times, unsure = heads["track_id"], heads.times, heads.sigma_deg > MOST_SIGMA_DEG
    directions, visible = noses(matrices), heads.face_visible
    order, read = np.argsort(ids, kind="stable"), np.arange(len(heads))
    people = np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
    for rows in people:
        sure = np.maximum.accumulate(np.where(unsure[rows], -1, rows))
        stands = (sure >= 0) & (times[rows] - times[sure] < LONGEST_UNSURE_S)
        stands &= visible[rows] | ~turned_on(directions[rows], directions[sure])
        read[rows] = np.where(stands, sure, rows)
    looks = find_looks(heads["frame"], ids, directions[read], eyes_mm[read], {})
    return {int(ids[rows[0]]): Looks(*(part[rows] for part in looks)) for rows in people}


def _look_signals(looks: Looks) -> Iterator[_Signal]:
    for other in np.unique(looks.target[looks.level == IN]).tolist():
        one_way, both_ways = looks.at(other)
        yield _Signal("looks_at", other, one_way)
        yield _Signal("mutual", other, both_ways)


def _events(
    name: str, who: int, seen: Sightings, signals: list[_Signal], end_s: float, rules: Rules
) -> Iterator[Event]:
    lost_s = seen.ends[seen.lost]
    long_s = lost_s + LONGEST_HIDDEN_AWAY_S
    long_s = long_s[long_s < np.append(seen.times[seen.lost[:-1] + 1], end_s)]
    moments = np.concatenate((seen.times, lost_s, long_s))
    order = np.argsort(moments, kind="stable")
    moments = moments[order]
    for kind, target, in_view, lost, long_lost in signals:
        hidden = np.broadcast_to(lost, lost_s.shape), np.full(len(long_s), long_lost)
        states = np.concatenate((in_view, *hidden))[order]
        for span in spans(moments, states, end_s, rules.least_s(kind)):
            if span[1] > span[0]:
                yield Event(name, who, kind, target, *span)
