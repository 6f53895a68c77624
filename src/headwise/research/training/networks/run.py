"""One training run: its folder of checkpoints and results, from which it resumes."""

import hashlib
import io
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from headwise.arrays import Array, Log
from headwise.errors import UsageError
from headwise.geometry.crop import Region
from headwise.io.archive import Archive
from headwise.io.files import replacing
from headwise.neural.detector import NetworkDetector
from headwise.neural.pose import PosePredictor
from headwise.research.training.networks import loop
from headwise.research.training.networks.architectures import Trainable
from headwise.research.training.networks.corpus import Corpus, Scene
from headwise.research.training.networks.export import export
from headwise.research.training.networks.mining import find_lookalikes
from headwise.research.training.networks.restore import restored


class Batches(Protocol):
    per_step: int

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Inputs and targets."""

    def losses(self, network: nn.Module, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """By name. They are summed."""


class Schedule(NamedTuple):
    steps: int
    pauses: Mapping[float, float] = {}
    """The share of its steps at which it collects lookalikes, and the score that is fooled."""
    peak_rate: float = 1.0


class Run(NamedTuple):
    folder: Path
    effort: float  # a share of the shipped models' training steps
    log: Log
    start: Archive | None = None  # an `accurate` model, whose colour networks are tuned further

    def claim(self, corpus: Corpus, heads: Path | None) -> None:
        """Refuse to resume from checkpoints that were trained on anything else."""
        digest = hashlib.sha256(repr((self.effort, bool(self.start))).encode())
        for picture in [f.picture for f in corpus.faces] + [s.picture for s in corpus.scenes]:
            digest.update(np.ascontiguousarray(picture).data)
        for face in corpus.faces:
            digest.update(np.round((*face.region[:3], *face.rotation.flat), 2).data)
        for path in sorted(heads.rglob("*.npz")) if heads else ():
            digest.update(path.read_bytes())
        ours = digest.hexdigest().encode()
        unclaimed = any(self.folder.glob("*.pt")) and not (self.folder / "inputs.txt").exists()
        if unclaimed or self.kept("inputs.txt", lambda: ours) != ours:
            raise UsageError(
                f"{self.folder}: holds a run on other data or with another effort; "
                "choose a new folder"
            )

    def scaled(self, count: int, least: int = 2) -> int:
        """So many steps or renders, at this run's effort."""
        return max(round(count * self.effort), least)

    def kept(self, name: str, make: Callable[[], bytes]) -> bytes:
        """What `make` gives, unless an earlier attempt at this run got so far."""
        if not (path := self.folder / name).exists():
            with replacing(path) as draft:
                draft.write_bytes(make())
        return path.read_bytes()

    def finished(self, name: str, stage: int = 0) -> bytes | None:
        """A fully trained network, so that its data need not be made again."""
        path = self.folder / _export_name(name, 1.0, stage)
        return path.read_bytes() if path.exists() else None

    def network(
        self,
        name: str,
        build: Callable[[], Trainable],
        batches: Batches,
        schedule: Schedule,
        until: float = 1.0,
        stage: int = 0,
    ) -> bytes:
        """The network as int8 ONNX, trained for the share `until` of its schedule."""

        def step(network: nn.Module, rng: np.random.Generator, device: torch.device) -> Any:
            batch = batches.draw(batches.per_step, rng)
            return batches.losses(network, *(torch.from_numpy(part).to(device) for part in batch))

        def make() -> bytes:
            torch.manual_seed(0)
            examples = batches.draw(512, np.random.default_rng(0))[0]
            earlier = self.start and self.start.members.get(f"{name}.onnx")
            network = restored(build, earlier, examples) if earlier else build()
            total, checkpoint = self.scaled(schedule.steps), self.folder / f"{name}.pt"
            pause = round(total * until)
            loop.fit(network, step, total, checkpoint, self.log, pause, schedule.peak_rate)
            return export(network, examples, self.log, stage)

        return self.kept(_export_name(name, until, stage), make)

    def lookalikes(
        self,
        name: str,
        scenes: list[Scene],
        detector: NetworkDetector | None,
        predictor: PosePredictor | None = None,
        fooled: float = 0.0,
    ) -> list[tuple[Array, Region]]:
        """Regions without a face that fool these networks."""

        def make() -> bytes:
            buffer, rng = io.BytesIO(), np.random.default_rng(zlib.crc32(name.encode()))
            np.save(buffer, find_lookalikes(detector, predictor, fooled, scenes, rng, self.log))
            return buffer.getvalue()

        rows = np.load(io.BytesIO(self.kept(f"{name}-lookalikes.npy", make))).tolist()
        return [(scenes[int(number)].picture, Region(*region)) for number, *region in rows]


def _export_name(name: str, until: float, stage: int) -> str:
    return f"{name}-{until:.0%}-{stage}.onnx"
