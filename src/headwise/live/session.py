"""What one open page asks for, and the answers. No frame is kept."""

import io
import json
import struct
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from headwise.analysis.attention.monitor import AttentionMonitor
from headwise.analysis.attention.rules import Event
from headwise.analysis.gestures.detector import GestureDetector
from headwise.analysis.gestures.finding import Gesture
from headwise.errors import InputError, UsageError, reading
from headwise.estimation.alignment import Alignment
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.head import Head, changed
from headwise.io.archive import SHIPPED
from headwise.io.frames import Rig
from headwise.io.images import read_image
from headwise.io.opentrack import OpentrackSender
from headwise.io.rows import Layout
from headwise.io.tables import csv_writer
from headwise.recording.loop import Stream
from headwise.recording.settings import Settings
from headwise.reports.drawing import axis_lines

# Before a picture: its seconds, by how much the page shrank it, and its number in the source.
_PREFIX = struct.Struct("<ddI")
_MOST_PIXELS = 20_000_000
_WAIT_FOR_FOLLOWED_S = 1.5  # as long as the tracker keeps a hidden head's id

_Model = tuple[Estimator, Settings]


@dataclass
class Service:
    """What all pages share. A page picks a model by name, and never names a file."""

    model: str = "default"
    rig: Rig = field(default_factory=Rig)
    min_face: float | None = None
    alignment: Alignment = field(default_factory=Alignment)
    opentrack: OpentrackSender | None = None
    smoothing_strength: float = 1.0

    def __post_init__(self) -> None:
        self.first = Path(self.model).name
        self.choices = {name: name for name in SHIPPED if name != "svr-rgbd"} | {
            self.first: self.model
        }
        self._models: dict[str, Future[_Model]] = {}
        self._loader = ThreadPoolExecutor(1)
        self.load(self.first).result()

    def load(self, name: str) -> Future[_Model]:
        """In the background: a pause in the frames would cut any gesture short."""
        if name not in self.choices:
            raise UsageError(f"there is no model '{name}'")
        if name not in self._models:
            settings = Settings(
                self.choices[name],
                self.min_face,
                self.rig,
                self.alignment,
                smoothing_strength=self.smoothing_strength,
            )
            self._models[name] = self._loader.submit(lambda: (settings.estimator(), settings))
        return self._models[name]


class Session:
    _chosen: int | None  # by the user
    _followed: int | None

    def __init__(self, service: Service) -> None:
        self._service, self._layout = service, Layout()
        self._model = self._wanted = service.first
        self._start("webcam", still=False)
        self._csv = io.StringIO()
        self._write = csv_writer(self._csv, self._layout.columns)

    def greeting(self) -> dict[str, Any]:
        service = self._service
        return {"models": list(service.choices), "model": service.first, "header": self._take_csv()}

    def command(self, text: str) -> dict[str, Any]:
        """A JSON object: `model`, `source` (and `still`), `follow`, `recentre`, `undo` or `end`."""
        with reading("the page's message", "a command"):
            command = dict(json.loads(text))
            if "model" in command:
                self._service.load(command["model"])
                self._wanted = command["model"]
            if "source" in command:
                self._start(str(command["source"])[:255], bool(command.get("still")))
            if "follow" in command:
                self._chosen = None if command["follow"] is None else int(command["follow"])
                self._followed = self._chosen
        if "recentre" in command:
            # Someone who is alone keeps their zero when they come back under a new id.
            alone = self._in_view == [self._followed]
            if self._followed is None or not self._tracker.recentre(
                None if alone else self._followed
            ):
                raise InputError("there is no followed head in view to centre on")
        if "undo" in command:
            self._tracker.undo_recentre(self._followed)
        if command.keys() & {"recentre", "undo", "end"}:  # a new zero is no movement
            return _happenings(self._gestures.finish(), self._attention.finish())
        return {}

    def _start(self, source: str, still: bool) -> None:
        # A still is tracked too, so that its heads have names and the page can centre on one.
        self._stream = Stream(*self._service.load(self._model).result(), "live")
        assert self._stream.tracker
        self._source, self._still, self._tracker = source, still, self._stream.tracker
        self._gestures, self._attention = GestureDetector(), AttentionMonitor()
        self._chosen = self._followed = None
        self._followed_s, self._started = 0.0, False
        self._in_view: list[int | None] = []

    def _switch_model(self) -> None:
        """The tracker stays, and with it the ids, the zeros and any gesture under way."""
        wanted, loading = self._wanted, self._service.load(self._wanted)
        if wanted != self._model and (loading.done() or self._still or not self._started):
            self._wanted = self._model  # in case it cannot be loaded
            self._stream.switch(*loading.result())
            self._model = self._wanted = wanted

    def frame(self, message: bytes) -> dict[str, Any]:
        with reading(self._source, "a frame"):
            time_s, shrunk, index = _PREFIX.unpack_from(message)
            if not 1 <= shrunk < 1000:
                raise InputError(f"cannot have been shrunk by {shrunk}")
            image = read_image(io.BytesIO(message[_PREFIX.size :]), self._source, _MOST_PIXELS)
        self._switch_model()
        if self._still:  # each answer is a table of its own
            self._stream.describe_again()
        frame = self._service.rig.frame(image, None, self._source, index, time_s)
        _, heads, made_with = self._stream.step(frame, shrunk)
        self._started = True
        self._follow(heads, time_s)
        if self._service.opentrack:
            followed = [head for head in heads if head.track_id == self._followed]
            self._service.opentrack.send(followed, self._tracker.alignment_of)
        return {
            "time_s": time_s,
            "model": self._model,
            "loading": self._wanted != self._model,
            "followed": self._followed,
            "heads": [_shown(head) for head in heads],
            "csv": self._rows(frame, heads, shrunk, made_with),
            **_happenings(
                self._gestures.update(heads, time_s), self._attention.update(heads, time_s)
            ),
        }

    def _follow(self, heads: list[Head], time_s: float) -> None:
        """The chosen person; or else the largest, and then that one until they have gone."""
        self._in_view = [head.track_id for head in heads]
        gone = self._followed is None or time_s - self._followed_s > _WAIT_FOR_FOLLOWED_S
        if self._chosen is None and self._followed not in self._in_view and gone and heads:
            self._followed = max(heads, key=lambda head: head.box[3]).track_id
        if self._followed in self._in_view:
            self._followed_s = time_s

    def _rows(self, frame: Frame, heads: list[Head], shrunk: float, made_with: str | None) -> str:
        heads = [changed(head, box=tuple(side * shrunk for side in head.box)) for head in heads]
        if self._still:
            frame = replace(frame, time_s=None)
            heads = [replace(head, track_id=None) for head in heads]
        for row in self._layout.rows(frame, heads, made_with):
            self._write(row)
        return self._take_csv()

    def _take_csv(self) -> str:
        text = self._csv.getvalue()
        self._csv.seek(0)
        self._csv.truncate()
        return text


def _happenings(gestures: list[Gesture], events: list[Event]) -> dict[str, Any]:
    """A look away is told twice: with no end when it begins to count, and whole."""
    made = [
        (g.track_id, g.gesture, g.start_s, g.end_s, f"{g.cycles} \xd7 {g.amplitude_deg:.0f}°")
        for g in gestures
    ]
    aways = [(e.track_id, e.event, e.start_s, e.end_s, "") for e in events if e.event == "away"]
    keys = ("id", "kind", "start", "end", "detail")
    return {"events": [dict(zip(keys, found, strict=True)) for found in made + aways]}


def _shown(head: Head) -> dict[str, Any]:
    return {
        "id": head.track_id,
        "box": head.box,
        "angles": head.angles(),
        "sigma_deg": head.sigma_deg,
        "reference": head.reference,
        "axes": axis_lines(head).tolist(),
    }
