"""What the video report says of each person: their card, and their list of events."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from headwise.analysis.attention.rules import Rules
from headwise.analysis.attention.tables import find_attention
from headwise.analysis.gestures.model import KINDS
from headwise.analysis.gestures.tables import find_gestures
from headwise.analysis.presence import Presence, presence
from headwise.analysis.summary import PersonSummary, summarise_people
from headwise.poses.people import names_of, unnamed
from headwise.poses.table import PoseTable
from headwise.reports.page import Html, clock, facts, fixed, plural, table, tag


class Episode(NamedTuple):
    """A gesture or an attention event."""

    start: float
    end: float
    kind: str
    label: str
    detail: str = ""


@dataclass
class Person:
    track_id: int
    name: str
    poses: PoseTable
    seen: Presence
    summary: PersonSummary
    episodes: list[Episode] = field(default_factory=list)
    face: Html | None = None

    def card(self) -> Html:
        seen, summary = self.seen, self.summary
        counts = Counter(episode.kind for episode in self.episodes)
        digits = int(seen.end_s - seen.start_s < 60)
        span = f"{clock(seen.start_s, digits)} to {clock(seen.end_s, digits)}"
        gaps = f", with {plural(len(seen.gaps), 'gap')}" if seen.gaps else ""
        heading = tag(
            "div",
            tag("h4", self.name),
            tag("p", "Seen ", self._link(span, seen.start_s, seen.end_s)),
            tag("p.note", f"In view for {clock(seen.seen_s, digits)}{gaps}"),
        )
        gestures = ", ".join(plural(counts[kind], kind) for kind in KINDS)
        speed = summary.speed_deg_s
        measures = {
            "Usual pose": _angles(summary.yaw, summary.pitch, summary.roll),
            "Deviation": _angles(summary.yaw_sd, summary.pitch_sd, summary.roll_sd),
            "Mean speed": "unknown" if speed is None else f"{fixed(speed)}° a second",
            "Facing camera": "unknown"
            if math.isnan(seen.facing_share)
            else f"{seen.facing_share:.0%} of the time",
            "Away": f"{plural(counts['away'], 'time')}, {summary.away_share:.0%} of the time",
            "Gestures": "too few frames to tell" if summary.nods_per_min is None else gestures,
        }
        return tag("article.person", tag("header", self.face, heading), facts(measures))

    def event_list(self) -> Html:
        told = {(e.start, e.end) for e in self.episodes if e.kind == "unseen"}
        gaps = [
            Episode(*gap, "gap", "gap in tracking") for gap in self.seen.gaps if gap not in told
        ]
        rows = [
            (self._link(clock(e.start, 2), e.start, e.end), clock(e.end, 2), e.label, e.detail)
            for e in sorted(self.episodes + gaps)
        ]
        if not rows:
            return tag("p", f"{self.name}: no events")
        title = tag("summary", f"{self.name}: {plural(len(rows), 'event')}")
        listed = table(("From", "To", "Event", "Detail"), rows, "events")
        return tag("details", title, listed, open=len(rows) <= 5)

    def _link(self, text: str, start: float, end: float) -> Html:
        span = {"data_start": f"{start:.3f}", "data_end": f"{end:.3f}"}
        return tag("button", text, data_person=self.track_id, **span)


def _angles(yaw: float | None, pitch: float | None, roll: float | None) -> str:
    if yaw is None or pitch is None or roll is None:
        return "unknown"
    return f"yaw {fixed(yaw)}°, pitch {fixed(pitch)}°, roll {fixed(roll)}°"


def describe_people(
    name: str, source: PoseTable, rules: Rules, min_confidence: float | None
) -> dict[int, Person]:
    seen, tables, names = presence(source), source.by_person(), names_of(source)
    gestures = find_gestures(name, source, min_confidence)
    summaries = {row.track_id: row for row in summarise_people(name, source, rules, gestures)}
    people = {
        who: Person(
            who, names.get(who, unnamed(who).capitalize()), poses, seen[who], summaries[who]
        )
        for who, poses in tables.items()
    }
    for found in gestures:
        size = f"{plural(found.cycles, 'cycle')} of {fixed(found.amplitude_deg)}°"
        detail = f"{size}, confidence {found.confidence:.2f}"
        episode = Episode(found.start_s, found.end_s, found.gesture, found.gesture, detail)
        people[found.track_id].episodes.append(episode)
    for _, who, kind, target, start_s, end_s, *_ in find_attention(name, source, rules):
        other = people[target].name if isinstance(target, int) else target
        labels = {"zone": "zone ", "looks_at": "looks at ", "mutual": "mutual with "}
        label = f"{labels[kind]}{other}" if kind in labels else kind
        people[who].episodes.append(Episode(start_s, end_s or start_s, kind, label))
    return people
