"""What one open page asks for, and the answers. No frame is kept."""

import io
import json
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from headwise.analysis.gestures.detector import GestureDetector
from headwise.errors import InputError, UsageError, reading
from headwise.estimation.alignment import Alignment
from headwise.estimation.estimator import Estimator
from headwise.head import Head
from headwise.io.archive import SHIPPED
from headwise.io.frames import Rig
from headwise.io.images import read_image
from headwise.io.opentrack import OpentrackSender
from headwise.io.rows import Layout
from headwise.io.tables import csv_writer
from headwise.recording.loop import Stream
from headwise.recording.settings import Settings
from headwise.reports.drawing import axis_lines

_PREFIX = struct.Struct("<dd")  # before a picture: seconds, and by how much the page shrank it
_MOST_PIXELS = 20_000_000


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
        self._estimators: dict[str, tuple[Estimator, Settings]] = {}
        self.load(self.first)

    def load(self, name: str) -> tuple[Estimator, Settings]:
        if name not in self.choices:
            raise UsageError(f"there is no model '{name}'")
        if name not in self._estimators:
            settings = Settings(
                self.choices[name],
                self.min_face,
                self.rig,
                self.alignment,
                smoothing_strength=self.smoothing_strength,
            )
            self._estimators[name] = settings.estimator(), settings
        return self._estimators[name]


class Session:
    def __init__(self, service: Service) -> None:
        self._service, self._layout = service, Layout()
        self._restart(service.first, service.alignment)
        self._source, self._index, self._still = "webcam", 0, False
        self._csv = io.StringIO()
        self._write = csv_writer(self._csv, self._layout.columns)

    def greeting(self) -> dict[str, Any]:
        service = self._service
        return {"models": list(service.choices), "model": service.first, "header": self._take_csv()}

    def command(self, text: str) -> dict[str, Any]:
        """A JSON object with `model`, `source` (and `still`), `recentre` or `end`."""
        with reading("the page's message", "a command"):
            command = dict(json.loads(text))
            if "model" in command:
                self._restart(command["model"], self._tracker.alignment)
            if "source" in command:
                self._source, self._still = str(command["source"])[:255], bool(command.get("still"))
                self._index = 0
                self._restart(self._model, self._service.alignment)
        if "recentre" in command and not self._tracker.recentre():
            raise InputError("there is no head in view to centre on")
        return (
            {"gestures": [g._asdict() for g in self._gestures.finish()]} if "end" in command else {}
        )

    def _restart(self, model: str, alignment: Alignment) -> None:
        # A still is tracked too, for one frame, so that the page can centre on it.
        self._stream, self._model = Stream(*self._service.load(model), "live"), model
        assert self._stream.tracker
        self._tracker, self._gestures = self._stream.tracker, GestureDetector()
        self._tracker.alignment = alignment

    def frame(self, message: bytes) -> dict[str, Any]:
        with reading(self._source, "a frame"):
            time_s, shrunk = _PREFIX.unpack_from(message)
            if not 1 <= shrunk < 1000:
                raise InputError(f"cannot have been shrunk by {shrunk}")
            image = read_image(io.BytesIO(message[_PREFIX.size :]), self._source, _MOST_PIXELS)
        if self._still:
            self._restart(self._model, self._tracker.alignment)
        frame = self._service.rig.frame(image, None, self._source, self._index, time_s)
        _, heads, made_with = self._stream.step(frame, shrunk)
        gestures = self._gestures.update(heads, time_s)
        if self._service.opentrack:
            self._service.opentrack.send(heads, self._tracker.alignment_of)
        if self._still:
            frame, heads = (
                replace(frame, time_s=None),
                [replace(head, track_id=None) for head in heads],
            )
        else:
            self._index += 1
        originals = [replace(head, box=tuple(side * shrunk for side in head.box)) for head in heads]
        for row in self._layout.rows(frame, originals, made_with):
            self._write(row)
        return {
            "time_s": time_s,
            "heads": [_shown(head) for head in heads],
            "gestures": [gesture._asdict() for gesture in gestures],
            "csv": self._take_csv(),
        }

    def _take_csv(self) -> str:
        text = self._csv.getvalue()
        self._csv.seek(0)
        self._csv.truncate()
        return text


def _shown(head: Head) -> dict[str, Any]:
    return {
        "id": head.track_id,
        "box": head.box,
        "angles": head.angles(),
        "sigma_deg": head.sigma_deg,
        "reference": head.reference,
        "axes": axis_lines(head).tolist(),
    }
