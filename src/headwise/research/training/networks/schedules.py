"""What each network is trained on, in which order, and for how long."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from headwise.arrays import Array
from headwise.depth.relief import depth_levels, depth_view
from headwise.geometry.rotations import nearest_rotation
from headwise.neural.detector import NetworkDetector
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Network, Runtime
from headwise.research.synthesis.avatars import load_avatars
from headwise.research.synthesis.heads import IctHeads
from headwise.research.synthesis.people import People
from headwise.research.synthesis.turning import HeadTurner
from headwise.research.training.networks.architectures import (
    DetectorNetwork,
    PoseNetwork,
    Trainable,
)
from headwise.research.training.networks.avatar_faces import avatar_backs, avatar_face
from headwise.research.training.networks.corpus import Corpus, Face
from headwise.research.training.networks.depth_batches import (
    DepthDetectorBatches,
    DepthPoseBatches,
    rendered_corpus,
)
from headwise.research.training.networks.detector_batches import DetectorBatches
from headwise.research.training.networks.pose_batches import PoseBatches
from headwise.research.training.networks.run import Batches, Run, Schedule
from headwise.research.training.networks.workers import spread

_FROM_SCRATCH = {
    "scout": Schedule(750),
    "detector": Schedule(27_000, {0.3: 0.0, 0.65: 0.0}),
    "pose": Schedule(44_000, {0.1: 0.04, 0.3: 0.35, 0.55: 0.35, 0.78: 0.3}),
    "depth_detector": Schedule(3_000),
    "depth_pose": Schedule(9_000, {0.35: 0.1, 0.7: 0.1}),
}
_TUNING = {
    "scout": Schedule(500, {}, "detector", 0.4),
    "detector": Schedule(45_000, {0.05: 0.0, 0.3: 0.0, 0.6: 0.0}, "detector", 0.6),
    "pose": Schedule(60_000, {0.0: 0.2, 0.2: 0.25, 0.55: 0.25}, "pose", 0.5),
    "depth_detector": Schedule(600, {}, "depth_detector", 0.1),
    "depth_pose": Schedule(2_000, {0.0: 0.1}, "depth_pose", 0.12),
}
_DETECTORS = DetectorNetwork, partial(DetectorNetwork, 3, 48, 64)
_POSE_NETWORKS = PoseNetwork, partial(PoseNetwork, 64, (32, 64, 128, 192))
DEPTH_SCENES = 10_000
_LAST_HARDNESS = 0.55  # the end of training is for precision on the clean faces that most are


def schedule(name: str, run: Run) -> Schedule:
    return (_TUNING if run.start else _FROM_SCRATCH)[name]


def train_detectors(photographs: Corpus, heads: Path | None, run: Run) -> tuple[bytes, bytes]:
    """That of `default`, and that of `accurate`."""
    if (quick := run.finished("detector")) and (wide := run.finished("detector", int(run.wide))):
        return quick, wide
    corpus = _with_avatars(photographs, heads, run.scaled(3_000), run)
    train = partial(_train, "detector", _DETECTORS[: 1 + run.wide], DetectorBatches(corpus), run)
    for until in schedule("detector", run).pauses:
        detector = NetworkDetector(Runtime().load(train(until)))
        corpus.lookalikes += run.lookalikes(f"detector-{until:.0%}", corpus.scenes, detector)
    return train(), train(member=int(run.wide))


def train_pose(photographs: Corpus, heads: Path | None, run: Run) -> tuple[bytes, bytes]:
    """That of `default`, and that of `accurate`.

    A briefly trained detector, the scout, shows them what is not a face.
    """
    if (quick := run.finished("pose")) and (wide := run.finished("pose", int(run.wide))):
        return quick, wide
    corpus = _with_avatars(photographs, heads, run.scaled(14_000), run)
    if run.start:
        teacher = PosePredictor(Runtime().load(run.start.network("pose")))
        labels = spread(partial(_relabel, teacher), corpus.faces, run.workers)
        pairs = zip(corpus.faces, labels, strict=True)
        corpus.faces = [face._replace(rotation=label) for face, label in pairs]
    scout = _train("scout", [DetectorNetwork], DetectorBatches(corpus), run)
    batches = PoseBatches(corpus, 64, HeadTurner(IctHeads(heads).average()) if heads else None)
    detector = NetworkDetector(Runtime().load(scout))
    builds = _POSE_NETWORKS[: 1 + run.wide]
    quick = _train_predictor("pose", builds, batches, detector, PosePredictor, run)
    return quick, _train("pose", builds, batches, run, member=int(run.wide))


def train_depth(people: People, run: Run) -> tuple[bytes, bytes]:
    """The detector and the pose network for depth."""
    if (content := run.finished("depth_detector")) and (pose := run.finished("depth_pose")):
        return content, pose
    corpus = rendered_corpus(people, range(run.scaled(DEPTH_SCENES, 20)), run.log)
    content = _train("depth_detector", [DetectorNetwork], DepthDetectorBatches(corpus), run)
    detector = NetworkDetector(Runtime().load(content), depth_levels)
    build = partial(PoseNetwork, 48, (16, 32, 48, 80))
    predictor = partial(PosePredictor, view=depth_view)
    batches = DepthPoseBatches(corpus, 48)
    return content, _train_predictor("depth_pose", [build], batches, detector, predictor, run)


def _train(
    name: str,
    builds: Sequence[Callable[[], Trainable]],
    batches: Batches,
    run: Run,
    until: float = 1.0,
    member: int = 0,
) -> bytes:
    return run.network(name, builds, batches, schedule(name, run), until, member)


def _train_predictor(
    name: str,
    builds: Sequence[Callable[[], PoseNetwork]],
    batches: PoseBatches,
    detector: NetworkDetector,
    predictor: Callable[[Network], PosePredictor],
    run: Run,
) -> bytes:
    """With pauses to collect the false faces that still fool it."""
    corpus, train = batches.corpus, partial(_train, name, builds, batches, run)
    if run.start:
        batches.hardness = _LAST_HARDNESS
    corpus.lookalikes += run.lookalikes(name, corpus.scenes, detector)
    easy = len(corpus.lookalikes)
    for until, fooled in schedule(name, run).pauses.items():
        so_far = predictor(Runtime().load(train(until)))
        hard = run.lookalikes(f"{name}-{until:.0%}", corpus.scenes, detector, so_far, fooled)
        corpus.lookalikes += hard * max(2 * easy // max(len(hard), 1), 1)
    batches.hardness = _LAST_HARDNESS
    return train()


def _relabel(teacher: PosePredictor, face: Face) -> Array:
    """The mean of its label and the teacher's reading, whose errors differ."""
    if not math.isfinite(face.spread_deg):
        return face.rotation
    reading = teacher.predict_views(face.picture, face.region, 2)
    if reading.error_rad > 0.1:  # a kind of face that the teacher has not learned
        return face.rotation
    return nearest_rotation(face.rotation + reading.rotation)


def _with_avatars(photographs: Corpus, heads: Path | None, count: int, run: Run) -> Corpus:
    corpus = replace(photographs, lookalikes=[])
    if heads is None or not (avatars := load_avatars(heads)):
        return corpus
    rng = np.random.default_rng(0)
    empty = [scene for scene in corpus.scenes if not scene.regions + scene.ignore] or corpus.scenes
    corpus.renders = list(spread(partial(avatar_face, avatars, empty), range(count), run.workers))
    corpus.lookalikes = avatar_backs(avatars, empty, count // 8, rng)
    run.log(f"avatars rendered: {count}")
    return corpus
