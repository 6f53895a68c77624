"""What each network is trained on, in which order, and for how long."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from headwise.depth.relief import depth_levels, depth_view
from headwise.geometry.rotations import nearest_rotation
from headwise.neural.detector import NetworkDetector
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Network, Runtime
from headwise.neural.screen import screen_of
from headwise.research.synthesis.avatars import load_avatars
from headwise.research.synthesis.heads import IctHeads
from headwise.research.synthesis.people import People
from headwise.research.synthesis.turning import HeadTurner
from headwise.research.training.networks.architectures import (
    DetectorNetwork,
    PoseNetwork,
    Trainable,
    small_network,
)
from headwise.research.training.networks.avatar_faces import avatar_backs, avatar_faces
from headwise.research.training.networks.corpus import Corpus, Face
from headwise.research.training.networks.depth_batches import (
    DepthDetectorBatches,
    DepthPoseBatches,
    rendered_corpus,
)
from headwise.research.training.networks.detector_batches import DetectorBatches
from headwise.research.training.networks.mining import promote_unclear_faces
from headwise.research.training.networks.pose_batches import PoseBatches
from headwise.research.training.networks.run import Batches, Run, Schedule
from headwise.research.training.networks.screen_batches import ScreenBatches

_POLISH = {
    "detector": Schedule(8_000, peak_rate=0.2),
    "screen": Schedule(6_500, peak_rate=0.45),
    "pose": Schedule(2_800, peak_rate=0.09),
}
_SCREEN = Schedule(9_000, {0.35: 0.15})
_FROM_SCRATCH = {
    "screen": _SCREEN,
    "scout": Schedule(1_500),
    "detector": Schedule(54_000, {0.3: 0.0, 0.65: 0.0}),
    "pose": Schedule(44_000, {0.1: 0.04, 0.3: 0.35, 0.55: 0.35, 0.78: 0.3}),
    "depth_detector": Schedule(6_000),
    "depth_pose": Schedule(9_000, {0.35: 0.1, 0.7: 0.1}),
}
_TUNING = {
    "screen": _SCREEN,
    "scout": Schedule(1_000, {}, "detector", 0.4),
    "detector": Schedule(19_000, {0.1: 0.0, 0.5: 0.0}, "detector", 0.5),
    "pose": Schedule(6_500, {0.0: 0.2, 0.45: 0.3}, "pose", 0.2),
    "depth_detector": Schedule(800, {}, "depth_detector", 0.1),
    "depth_pose": Schedule(2_000, {0.0: 0.1}, "depth_pose", 0.12),
}
DEPTH_SCENES = 10_000
_LAST_PLAIN_SHARE = 0.5


def schedule(name: str, run: Run) -> Schedule:
    return (_TUNING if run.start else _FROM_SCRATCH)[name]


def steps(name: str, run: Run) -> int:
    stages = schedule(name, run), _POLISH.get(name)
    return sum(run.scaled(stage.steps) for stage in stages if stage)


def train_detectors(photographs: Corpus, heads: Path | None, run: Run) -> tuple[bytes, bytes]:
    """The quick detector and the deeper one."""
    name = "detector_polish"
    if (quick := run.finished(name)) and (deep := run.finished(name, stage=1)):
        return quick, deep
    corpus = _with_avatars(photographs, heads, run.scaled(3_000), run)
    build = partial(DetectorNetwork, blocks=(1, 2))
    train = partial(_train, "detector", build, DetectorBatches(corpus), run)
    for until in schedule("detector", run).pauses:
        detector = NetworkDetector(Runtime().load(train(until)))
        corpus.lookalikes += run.lookalikes(f"detector-{until:.0%}", corpus.scenes, detector)
    promote_unclear_faces(corpus, NetworkDetector(Runtime().load(train(stage=1))), run.log)
    polish = partial(_polished, "detector", build, DetectorBatches(corpus), run)
    return polish(), polish(stage=1)


def train_screen(photographs: Corpus, heads: Path | None, detector: bytes, run: Run) -> bytes:
    """On what `detector` proposes."""
    if done := run.finished("screen_polish"):
        return done
    corpus = _with_avatars(photographs, heads, run.scaled(3_000), run)
    proposer = NetworkDetector(Runtime().load(detector))
    promote_unclear_faces(corpus, proposer, run.log)
    batches = ScreenBatches(corpus)
    _train_predictor("screen", small_network, batches, proposer, screen_of, run)
    return _polished("screen", small_network, ScreenBatches(corpus, polish=True), run)


def train_pose(photographs: Corpus, heads: Path | None, run: Run) -> bytes:
    """A briefly trained detector, the scout, shows the pose network what is not a face."""
    if done := run.finished("pose_polish"):
        return done
    corpus = _with_avatars(photographs, heads, run.scaled(14_000), run)
    if run.start:
        teacher = PosePredictor(Runtime().load(run.start.network("pose")))
        corpus.faces = [_relabelled(face, teacher) for face in corpus.faces]
    scout = _train("scout", DetectorNetwork, DetectorBatches(corpus), run)
    turner = HeadTurner(IctHeads(heads).average()) if heads else None
    batches = PoseBatches(corpus, 64, turner)
    detector = NetworkDetector(Runtime().load(scout))
    _train_predictor("pose", PoseNetwork, batches, detector, PosePredictor, run)
    promote_unclear_faces(corpus, detector, run.log)
    batches = PoseBatches(corpus, 64, turner)
    batches.hardness, batches.plain_share = batches.last_hardness, _LAST_PLAIN_SHARE
    return _polished("pose", PoseNetwork, batches, run)


def train_depth(people: People, run: Run) -> tuple[bytes, bytes]:
    """The detector and the pose network for depth."""
    if (content := run.finished("depth_detector")) and (pose := run.finished("depth_pose")):
        return content, pose
    corpus = rendered_corpus(people, range(run.scaled(DEPTH_SCENES, 20)), run.log)
    content = _train("depth_detector", DetectorNetwork, DepthDetectorBatches(corpus), run)
    detector = NetworkDetector(Runtime().load(content), depth_levels)
    predictor = partial(PosePredictor, view=depth_view)
    batches = DepthPoseBatches(corpus, 48)
    pose = _train_predictor("depth_pose", small_network, batches, detector, predictor, run)
    return content, pose


def _train(
    name: str,
    build: Callable[[], Trainable],
    batches: Batches,
    run: Run,
    until: float = 1.0,
    stage: int = 0,
) -> bytes:
    return run.network(name, build, batches, schedule(name, run), until, stage)


def _polished(
    name: str, build: Callable[[], Trainable], batches: Batches, run: Run, stage: int = 0
) -> bytes:
    """A last stage of training, from where the first ended."""
    trained = partial(run.trained, name, build)
    return run.network(f"{name}_polish", trained, batches, _POLISH[name], stage=stage)


def _train_predictor(
    name: str,
    build: Callable[[], PoseNetwork],
    batches: PoseBatches,
    detector: NetworkDetector,
    predictor: Callable[[Network], PosePredictor],
    run: Run,
) -> bytes:
    """With pauses to collect the false faces that still fool it."""
    corpus, train = batches.corpus, partial(_train, name, build, batches, run)
    if run.start:
        batches.hardness = batches.last_hardness
    corpus.lookalikes += run.lookalikes(name, corpus.scenes, detector)
    easy = len(corpus.lookalikes)
    for until, fooled in schedule(name, run).pauses.items():
        so_far = predictor(Runtime().load(train(until)))
        hard = run.lookalikes(f"{name}-{until:.0%}", corpus.scenes, detector, so_far, fooled)
        corpus.lookalikes += hard * max(2 * easy // max(len(hard), 1), 1)
    batches.hardness = batches.last_hardness
    return train()


def _relabelled(face: Face, teacher: PosePredictor) -> Face:
    """The mean of its label and the teacher's reading, whose errors differ."""
    if not math.isfinite(face.spread_deg):
        return face
    reading = teacher.predict_views(face.picture, face.region, 2)
    if reading.error_rad > 0.1:  # a kind of face that the teacher has not learned
        return face
    return face._replace(rotation=nearest_rotation(face.rotation + reading.rotation))


def _with_avatars(photographs: Corpus, heads: Path | None, count: int, run: Run) -> Corpus:
    corpus = replace(photographs, lookalikes=[])
    if heads is None or not (avatars := load_avatars(heads)):
        return corpus
    rng = np.random.default_rng(0)
    empty = [scene for scene in corpus.scenes if not scene.regions + scene.ignore] or corpus.scenes
    corpus.renders = avatar_faces(avatars, empty, count, rng)
    corpus.lookalikes = avatar_backs(avatars, empty, count // 8, rng)
    run.log(f"avatars rendered: {count}")
    return corpus
