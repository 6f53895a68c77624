"""Train, export and calibrate every network, and pack them as `default` and `accurate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from headwise.arrays import Array, Log
from headwise.depth.relief import depth_levels, depth_view
from headwise.geometry.crop import Region
from headwise.io.archive import Archive, open_archive
from headwise.neural.detector import NetworkDetector, grey_levels
from headwise.neural.pose import PoseReader
from headwise.neural.runtime import Runtime
from headwise.research.datasets import Sample
from headwise.research.synthesis.people import People
from headwise.research.synthesis.turning import HeadTurner
from headwise.research.training.networks import loop
from headwise.research.training.networks.architectures import DetectorNetwork, PoseNetwork
from headwise.research.training.networks.calibrate import rendered_faces, sigma_terms
from headwise.research.training.networks.corpus import Corpus, photo_corpora
from headwise.research.training.networks.depth_batches import (
    DepthDetectorBatches,
    DepthPoseBatches,
    rendered_corpus,
)
from headwise.research.training.networks.detector_batches import DetectorBatches, detector_losses
from headwise.research.training.networks.export import export
from headwise.research.training.networks.mining import find_lookalikes, with_doubtful_faces
from headwise.research.training.networks.pose_batches import PoseBatches, pose_losses
from headwise.research.training.shape import learn_shape

_STEPS = {
    "detector": 90_000,
    "wide_detector": 80_000,
    "wide_detector_tuning": 18_000,
    "pose": 46_000,
    "depth_detector": 10_000,
    "depth_pose": 9_000,
}
_UNRENDERED_DEG = 2.5  # assumed, for what real heads and sensors have and renders lack
_DEPTH_SCENES = 16_000
# `accept` gives under 0.1 false finds a picture on held-out training scenes.
_VARIANTS: dict[str, dict[str, Any]] = {
    "default": {"views": 1, "scores": {"propose": 0.3, "accept": 0.5}},
    "accurate": {"views": 4, "scores": {"propose": 0.15, "accept": 0.0, "zooms": (1, 2.83)}},
}
_DEPTH_SCORES = {"propose": 0.25, "accept": 2.2, "least": 0.995}


class Run(NamedTuple):
    folder: Path  # of checkpoints; a run carries on from those it finds
    effort: float  # a share of the shipped models' training steps
    log: Log

    def network(
        self,
        name: str,
        network: PoseNetwork | DetectorNetwork,
        batches: PoseBatches | DetectorBatches,
        until: float = 1.0,
        peak_rate: float = 1.0,
    ) -> bytes:
        """The network as int8 ONNX, trained for the share `until` of its steps."""
        is_pose = isinstance(batches, PoseBatches)
        losses = pose_losses if is_pose else detector_losses

        def step(network: nn.Module, rng: np.random.Generator, device: torch.device) -> Any:
            batch = batches.draw(256 if is_pose else 48, rng)
            return losses(network, *(torch.from_numpy(part).to(device) for part in batch))

        steps = max(round(_STEPS[name] * self.effort), 2)
        checkpoint = self.folder / f"{name}.pt"
        loop.fit(network, step, steps, checkpoint, self.log, round(steps * until), peak_rate)
        return export(network, batches.draw(512, np.random.default_rng(0))[0], self.log)

    def lookalikes(
        self, corpus: Corpus, detector: bytes, pyramid: Any, pose: bytes | None = None
    ) -> list[tuple[Array, Region]]:
        finder = NetworkDetector(Runtime().load(detector), pyramid)
        reader = PoseReader(Runtime().load(pose)) if pose else None
        return find_lookalikes(finder, corpus.scenes, self.log, reader)


def build_networks(
    samples: list[Sample], heads: Path | None, run: Run, terms: str
) -> dict[str, Archive]:
    """Without `heads` there are no renders: the depth stage is then the shipped one."""
    torch.manual_seed(0)
    people = People(heads) if heads else None
    model = _depth_stage(people, run) if people else open_archive("default")
    training, held_out = photo_corpora(samples, run.log)
    narrow = run.network("detector", DetectorNetwork(), DetectorBatches(training))
    detectors = {"default": narrow, "accurate": _wide_detector(training, narrow, run)}
    pose = _colour_pose(training, narrow, people, run)
    exact = rendered_faces(people.ict) if people else []
    sigma = sigma_terms(PoseReader(Runtime().load(pose)), held_out.faces, exact)
    model.members["pose.onnx"] = pose
    model.description["sigma"]["colour"] = sigma
    model.description["training"] = {"faces": len(training.faces), "terms": terms}
    return {
        name: Archive(model.description | own, model.members | {"detector.onnx": detectors[name]})
        for name, own in _VARIANTS.items()
    }


def _wide_detector(corpus: Corpus, narrow: bytes, run: Run) -> bytes:
    network = DetectorNetwork(48, 64, 2)
    run.network("wide_detector", network, DetectorBatches(corpus))
    harder = with_doubtful_faces(corpus, NetworkDetector(Runtime().load(narrow)))
    return run.network("wide_detector_tuning", network, DetectorBatches(harder), peak_rate=1 / 3)


def _colour_pose(corpus: Corpus, detector: bytes, people: People | None, run: Run) -> bytes:
    corpus.lookalikes = run.lookalikes(corpus, detector, grey_levels)
    batches = PoseBatches(corpus, 64, HeadTurner(people.ict.average()) if people else None)
    early = run.network("pose", PoseNetwork(), batches, until=0.45)
    hard = run.lookalikes(corpus, detector, grey_levels, early)
    corpus.lookalikes = hard + corpus.lookalikes[::2]
    return run.network("pose", PoseNetwork(), batches)


def _depth_stage(people: People, run: Run) -> Archive:
    count = max(round(_DEPTH_SCENES * min(run.effort, 1)), 20)
    corpus = rendered_corpus(people, range(count), run.log)
    detector = run.network("depth_detector", DetectorNetwork(), DepthDetectorBatches(corpus))
    corpus.lookalikes = run.lookalikes(corpus, detector, depth_levels)
    network = PoseNetwork(48, (16, 32, 48, 80))
    pose = run.network("depth_pose", network, DepthPoseBatches(corpus, network.size))
    held_out = rendered_corpus(people, range(count, count + 10 + count // 40), run.log).faces
    sigma = sigma_terms(PoseReader(Runtime().load(pose), depth_view), held_out, [])
    sigma["floor_deg"] = _UNRENDERED_DEG
    stage = Archive(
        {"kind": "neural", "depth_scores": _DEPTH_SCORES, "sigma": {"depth": sigma}},
        {"depth_detector.onnx": detector, "depth_pose.onnx": pose},
    )
    stage.add_arrays("shape", asdict(learn_shape(people, max(count // 8, 40))))
    return stage
