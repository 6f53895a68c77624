"""One page for a researcher: each person's angles, gestures, attention and gaps."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from headwise.analysis.gestures.detector import Gesture, GestureDetector
from headwise.arrays import Array
from headwise.frame import Frame
from headwise.head import Head
from headwise.reports.page import ANGLE_COLOURS, Html, image, new_figure, table, tag, write_page

FACING_DEG = 20.0
_MOST_PLOTS = 30
_GESTURE_COLOURS = {
    "shake": ANGLE_COLOURS["yaw"],
    "nod": ANGLE_COLOURS["pitch"],
    "tilt": ANGLE_COLOURS["roll"],
}


class VideoSummary:
    def __init__(self, name: str) -> None:
        self.name, self.reference = name, ""
        self.problems: list[str] = []
        self._times = array("d")
        self._people: dict[int | None, array[float]] = defaultdict(lambda: array("d"))
        self._detector, self._gestures = GestureDetector(), list[Gesture]()

    def add(self, frame: Frame, heads: list[Head]) -> None:
        for head in heads:
            seen = head.matrix if head.to_picture is None else head.to_picture @ head.matrix
            facing = seen[2, 2] >= math.cos(math.radians(FACING_DEG))
            self._people[head.track_id].extend((len(self._times), facing, *head.angles()))
            self.reference = head.reference
        self._times.append(frame.time_s or 0.0)
        self._gestures += self._detector.update(heads, self._times[-1])

    def sections(self) -> Iterator[Html]:
        yield tag("h2", self.name)
        yield from (tag("p", tag("strong", f"Incomplete: {problem}")) for problem in self.problems)
        if not self._people:
            yield tag("p", f"No head was found in {len(self._times)} frames.")
            return
        self._gestures += self._detector.finish()
        times = np.array(self._times)
        # Each frame stands until the next, so shares are of time even at a variable frame rate.
        edges = np.append(times, 2 * times[-1] - times[-2] if len(times) > 1 else times[-1] + 1e-3)
        people = {who: np.reshape(values, (-1, 5)) for who, values in self._people.items()}
        yield tag(
            "p",
            f"{len(times)} frames, {edges[-1]:.1f} s. Angles are in degrees, relative to: "
            f"{self.reference.replace('_', ' ')}. Positive yaw is to the left of the picture, "
            "pitch up, and roll clockwise. "
            f"Facing the camera means within {FACING_DEG:g} degrees of it.",
        )
        header = (
            "Person",
            "From (s)",
            "To (s)",
            "Seen (s)",
            "Facing the camera",
            "Gaps",
            "Gestures",
        )
        yield table(header, (self._overview(who, rows, edges) for who, rows in people.items()))
        longest = sorted(people, key=lambda who: -len(people[who]))[:_MOST_PLOTS]
        for who in (who for who in people if who in longest):
            yield from self._person(who, people[who], edges)
        if len(people) > _MOST_PLOTS:
            yield tag("p", f"Only the {_MOST_PLOTS} longest tracks are plotted.")

    def _overview(self, who: int | None, rows: Array, edges: Array) -> tuple[object, ...]:
        frames = rows[:, 0].astype(int)
        seconds = np.diff(edges)[frames]
        spans = (
            f"{value:.1f}" for value in (edges[frames[0]], edges[frames[-1] + 1], seconds.sum())
        )
        facing = f"{seconds @ rows[:, 1] / seconds.sum():.0%}"
        return who, *spans, facing, len(_gaps(frames, edges)), len(self._gestures_of(who))

    def _gestures_of(self, who: int | None) -> list[Gesture]:
        return [gesture for gesture in self._gestures if gesture.track_id == who]

    def _person(self, who: int | None, rows: Array, edges: Array) -> Iterator[Html]:
        frames, gestures = rows[:, 0].astype(int), self._gestures_of(who)
        gaps, angles = _gaps(frames, edges), np.full((len(edges), 3), np.nan)
        angles[frames] = rows[:, 2:]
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


def _gaps(frames: Array, edges: Array) -> list[tuple[float, float]]:
    return [
        (edges[frames[n] + 1], edges[frames[n + 1]]) for n in np.flatnonzero(np.diff(frames) > 1)
    ]


def write_video_report(path: Path, summaries: list[VideoSummary]) -> None:
    write_page(path, "Head movement", (part for video in summaries for part in video.sections()))
