"""The video report's timeline: its markup and data, which `static/report.js` brings to life."""

from itertools import accumulate

import numpy as np

from headwise.poses.table import PoseTable
from headwise.reports.packing import packed_poses
from headwise.reports.page import Html, embedded, plural, tag
from headwise.reports.people import Person

ASSETS = ("report.css", "plot.js", "media.js", "tracks.js", "viewer.js", "report.js")
UNFOLDED_PEOPLE = 6
_BANDS = {
    "gesture": ("nod", "shake", "tilt"),
    "attention": ("unseen", "away"),
    "zone": ("zone",),
    "looks": ("looks_at", "mutual"),
}
_LEGEND = {"looks_at": "looks at someone", "mutual": "mutual look", "absent": "no pose"}
_BUTTONS = {
    "in": ("+", "Zoom in"),
    "out": ("\N{MINUS SIGN}", "Zoom out"),
    "all": ("All", "Show all of the time"),
    "earlier": ("←", "Earlier"),
    "later": ("→", "Later"),
    "previous": ("Previous", "Previous event"),
    "next": ("Next", "Next event"),
}
_USAGE = (
    "Click a moment or an event to see its frame, and each yaw, pitch and roll. Drag across a "
    "plot, or turn the wheel with Ctrl, to zoom. "
    "Keys: ← and → step by a frame, or with Shift move the view; + and - zoom; 0 shows "
    "all; n and p go to the next and previous event."
)
_READING = (
    "Everybody has the same scale. Where frames crowd together, a line is their mean and its tint "
    "their range. Each map shows where that head pointed in the time on view: the stronger the "
    "colour, the longer. Its left is the left of the picture."
)


def folded(parts: list[Html], container: str) -> list[Html]:
    """One part for each person; past the first few, they open on request."""
    first, rest = parts[:UNFOLDED_PEOPLE], parts[UNFOLDED_PEOPLE:]
    title = tag("summary", f"{plural(len(rest), 'more person', 'more people')}, seen for less time")
    more = [tag("details.more", title, tag(container, *rest))] if rest else []
    return [tag(container, *first), *more]


def timeline(source: PoseTable, people: list[Person], links: list[str]) -> Html:
    """`links` are the addresses, relative to the page, at which the video may be."""
    present = {episode.kind for person in people for episode in person.episodes}
    bands = {
        name: kinds
        for name, kinds in _BANDS.items()
        if name in ("gesture", "attention") or present.intersection(kinds)
    }
    keys = ("yaw", "pitch", "roll", "absent", *(kind for kinds in bands.values() for kind in kinds))
    ends = accumulate(len(person.poses) for person in people)
    crowded, counts = np.unique(source.heads.times, return_counts=True)
    data = packed_poses(source, [person.poses for person in people]) | {
        "bands": bands,
        "links": links,
        "opening": crowded[counts.argmax()],
        "people": [
            {
                "id": person.track_id,
                "name": person.name,
                "rows": (end - len(person.poses), end),
                "events": [
                    {"kind": kind, "label": label, "start": round(start, 3), "end": round(stop, 3)}
                    for start, stop, kind, label, _ in person.episodes
                ],
            }
            for person, end in zip(people, ends, strict=True)
        ],
    }
    return tag(
        "div.timeline",
        tag("p.note.usage", _USAGE),
        _viewer(len(source.frames)),
        tag("p.legend", *(tag(f"span.{key}", _LEGEND.get(key, key)) for key in keys)),
        *folded([_lane(person) for person in people], "div"),
        tag("p.note", _READING),
        embedded(data),
    )


def _viewer(frames: int) -> Html:
    buttons = (
        tag("button", text, data_action=action, aria_label=meaning, title=meaning)
        for action, (text, meaning) in _BUTTONS.items()
    )
    controls = tag(
        "div.controls",
        *buttons,
        tag("button.play", "Play", disabled=True),
        tag("button.pick", "Choose the video"),
        tag("input.picker", type="file", accept="video/*,.mkv", hidden=True),
        tag("span.range.note"),
    )
    slider = tag("input", type="range", min=0, max=frames - 1, value=0, aria_label="Frame")
    heads = tag("svg.heads", role="img", aria_label="The heads in this frame")
    return tag(
        "div.viewer",
        tag("div.stage", tag("video"), heads),
        tag("div", controls, slider, tag("p.moment"), tag("p.status.note", role="status")),
    )


def _lane(person: Person) -> Html:
    name = person.name
    return tag(
        "div.lane",
        tag("h4", person.face, name),
        tag("svg.plot.angles", tabindex=0, role="img", aria_label=f"{name}: angles and events"),
        tag("svg.plot.map", role="img", aria_label=f"{name}: where the head pointed"),
    )
