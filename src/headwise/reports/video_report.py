"""One page for a researcher: each person's angles, gestures, attention and gaps."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from headwise.analysis.gestures.tables import RecordedGesture, find_gestures
from headwise.analysis.presence import FACING_DEG, Presence, frame_ends, presence
from headwise.arrays import Array
from headwise.poses.table import PoseTable
from headwise.reports.page import ANGLE_COLOURS, Html, image, new_figure, table, tag, write_page

_MOST_PLOTS = 30
_GESTURE_COLOURS = {
    "shake": ANGLE_COLOURS["yaw"],
    "nod": ANGLE_COLOURS["pitch"],
    "tilt": ANGLE_COLOURS["roll"],
}


def write_video_report(path: Path, poses: PoseTable, problems: Sequence[str] = ()) -> None:
    """`problems` are the messages about inputs that could not be read in full."""
    notes = (tag("p", tag("strong", f"Incomplete: {problem}")) for problem in problems)
    videos = (_video(name, source) for name, source in poses.by_source().items() if source.timed)
    write_page(path, "Head movement", chain(notes, *videos))


def _video(name: str, source: PoseTable) -> Iterator[Html]:
    yield tag("h2", name)
    people, edges = presence(source), np.append(source.frame_times, frame_ends(source)[-1])
    if not people:
        yield tag("p", f"No head was found in {len(source.frames)} frames.")
        return
    gestures: dict[int | None, list[RecordedGesture]] = defaultdict(list)
    for gesture in find_gestures(name, source):
        gestures[gesture.track_id].append(gesture)
    reference = source.heads["reference"][0] or "unknown"
    yield tag(
        "p",
        f"{len(source.frames)} frames, {edges[-1]:.1f} s. Angles are in degrees, relative to: "
        f"{reference.replace('_', ' ')}. Positive yaw is to the left of the picture, "
        "pitch up, and roll clockwise. "
        f"Facing the camera means within {FACING_DEG:g} degrees of it.",
    )
    header = ("Person", "From (s)", "To (s)", "Seen (s)", "Facing the camera", "Gaps", "Gestures")
    yield table(header, (_overview(who, seen, gestures[who]) for who, seen in people.items()))
    longest = sorted(people, key=lambda who: -people[who].seen_s)[:_MOST_PLOTS]
    for who, person in source.by_person().items():
        if who in longest:
            angles = np.full((len(edges), 3), np.nan)
            angles[np.searchsorted(source.frames, person["frame"])] = person.angles
            yield from _person(who, edges, angles, people[who].gaps, gestures[who])
    if len(people) > _MOST_PLOTS:
        yield tag("p", f"Only the {_MOST_PLOTS} longest tracks are plotted.")


def _overview(who: int, seen: Presence, gestures: list[RecordedGesture]) -> tuple[object, ...]:
    spans = (f"{value:.1f}" for value in (seen.start_s, seen.end_s, seen.seen_s))
    facing = "unknown" if math.isnan(seen.facing_share) else f"{seen.facing_share:.0%}"
    return who, *spans, facing, len(seen.gaps), len(gestures)


def _person(
    who: int,
    edges: Array,
    angles: Array,
    gaps: list[tuple[float, float]],
    gestures: list[RecordedGesture],
) -> Iterator[Html]:
    figure = new_figure(9, 2.7)
    plot = figure.subplots()
    for values, (name, colour) in zip(angles.T, ANGLE_COLOURS.items(), strict=True):
        plot.plot(edges, values, color=colour, label=name, linewidth=1.2)
    for start, end in gaps:
        plot.axvspan(start, end, color="0.85", linewidth=0)
    for gesture in gestures:
        plot.axvspan(*gesture[2:4], color=_GESTURE_COLOURS[gesture.gesture], alpha=0.15)
    plot.set(xlabel="time (s)", ylabel="degrees", xlim=(edges[0], edges[-1]))
    plot.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    yield tag("h3", f"Person {who}")
    yield image(figure, f"Angles of person {who}; gaps are grey and gestures tinted")
    if gestures:
        yield table(
            ("Gesture", "From (s)", "To (s)", "Count", "Amplitude (°)"),
            (
                (
                    g.gesture,
                    f"{g.start_s:.2f}",
                    f"{g.end_s:.2f}",
                    g.cycles,
                    f"{g.amplitude_deg:.0f}",
                )
                for g in gestures
            ),
        )
    if gaps:
        yield tag(
            "p", "Not seen: ", ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in gaps)
        )
