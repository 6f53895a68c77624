"""What each network is trained on, in which order, and for how long."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from headwise.depth.relief import depth_levels, depth_view
from headwise.geometry import rotations
from headwise.io.archive import open_archive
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
from headwise.research.training.networks.expression_batches import ExpressionBatches
from headwise.research.training.networks.mining import promote_unclear_faces
from headwise.research.training.networks.pose_batches import PoseBatches
from headwise.research.training.networks.restore import restored
from headwise.research.training.networks.run import Batches, Run, Schedule
from headwise.research.training.networks.screen_batches import JudgeBatches, ScreenBatches

_FROM_SCRATCH = {
    "detector": Schedule(62_000, {0.3: 0.0, 0.65: 0.0}),
    "screen": Schedule(30_000, {0.2: 0.1, 0.6: 0.1}),
    "judge": Schedule(12_000, {0.0: 0.12, 0.45: 0.1}, 0.5),
    "pose": Schedule(50_000, {0.1: 0.04, 0.3: 0.35, 0.55: 0.35, 0.78: 0.3}),
    "depth_detector": Schedule(6_000),
    "depth_pose": Schedule(9_000, {0.35: 0.1, 0.7: 0.1}),
}
_TUNING = {
    "detector": Schedule(6_000, {0.1: 0.0}, 0.2),
    "screen": Schedule(1_200, {}, 0.15),
    "judge": _FROM_SCRATCH["judge"],
    "pose": Schedule(2_400, {0.0: 0.2}, 0.08),
}
DEPTH_SCENES = 10_000
# On renders, whose pose is exact, the labelling network and its pupils read too little pitch.
_PITCH_GAIN, _USUAL_PITCH_DEG = 1.1, -5.0


def schedule(name: str, run: Run) -> Schedule:
    return (_TUNING if run.start else _FROM_SCRATCH)[name]


def train_detectors(photographs: Corpus, heads: Path | None, run: Run) -> tuple[bytes, bytes]:
    """The quick detector and the deeper one."""
    if (quick := run.finished("detector")) and (deep := run.finished("detector", stage=1)):
        return quick, deep
    corpus = _with_avatars(photographs, heads, run.scaled(3_000), run)
    train = partial(_train, "detector", partial(DetectorNetwork, blocks=(1, 2)))
    batches = DetectorBatches(corpus)
    for until in schedule("detector", run).pauses:
        detector = NetworkDetector(Runtime().load(train(batches, run, until)))
        corpus.lookalikes += run.lookalikes(f"detector-{until:.0%}", corpus.scenes, detector)
    promote_unclear_faces(corpus, _proposer(run), run.log)
    batches = DetectorBatches(corpus)
    return train(batches, run), train(batches, run, stage=1)


def train_screen(photographs: Corpus, heads: Path | None, run: Run) -> bytes:
    if done := run.finished("screen"):
        return done
    corpus, proposer = _for_predictor(photographs, heads, 3_000, run)
    corpus.lookalikes += run.lookalikes("screen", corpus.scenes, proposer)
    batches = ScreenBatches(corpus)
    return _train_predictor("screen", small_network, batches, proposer, screen_of, run)


def train_judge(photographs: Corpus, heads: Path | None, run: Run) -> bytes:
    """It starts as a screen, and is shown only the clutter that gets past one."""
    if done := run.finished("judge"):
        return done
    screen = run.start.network("screen") if run.start else train_screen(photographs, heads, run)
    corpus, proposer = _for_predictor(photographs, heads, 3_000, run)
    batches = JudgeBatches(corpus)
    build = partial(restored, small_network, screen, batches.draw(512, np.random.default_rng(0))[0])
    return _train_predictor("judge", build, batches, proposer, screen_of, run)


def train_pose(photographs: Corpus, heads: Path | None, run: Run) -> bytes:
    if done := run.finished("pose"):
        return done
    corpus, proposer = _for_predictor(photographs, heads, 14_000, run)
    if run.start:
        teacher = PosePredictor(Runtime().load(run.start.network("pose")))
        corpus.faces = [_relabelled(face, teacher) for face in corpus.faces]
    corpus.lookalikes += run.lookalikes("pose", corpus.scenes, proposer)
    turner = HeadTurner(IctHeads(heads).average()) if heads else None
    batches = ExpressionBatches(corpus, 64, turner)
    return _train_predictor("pose", PoseNetwork, batches, proposer, PosePredictor, run)


def train_depth(people: People, run: Run) -> tuple[bytes, bytes]:
    """The detector and the pose network for depth."""
    if (content := run.finished("depth_detector")) and (pose := run.finished("depth_pose")):
        return content, pose
    corpus = rendered_corpus(people, range(run.scaled(DEPTH_SCENES, 20)), run.log)
    content = _train("depth_detector", DetectorNetwork, DepthDetectorBatches(corpus), run)
    detector = NetworkDetector(Runtime().load(content), depth_levels)
    predictor = partial(PosePredictor, view=depth_view)
    corpus.lookalikes += run.lookalikes("depth_pose", corpus.scenes, detector)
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


def _proposer(run: Run) -> NetworkDetector:
    """A finished detector, which shows the networks in training what may be taken for a face."""
    model = run.start or open_archive("accurate")
    return NetworkDetector(Runtime().load(model.network("detector")))


def _train_predictor(
    name: str,
    build: Callable[[], Trainable],
    batches: PoseBatches,
    detector: NetworkDetector,
    predictor: Callable[[Network], PosePredictor],
    run: Run,
) -> bytes:
    """With pauses to collect the false faces that still fool it."""
    corpus, train = batches.corpus, partial(_train, name, build, batches, run)
    easy = len(corpus.lookalikes)
    for until, fooled in schedule(name, run).pauses.items():
        so_far = predictor(Runtime().load(train(until)))
        hard = run.lookalikes(f"{name}-{until:.0%}", corpus.scenes, detector, so_far, fooled)
        corpus.lookalikes += hard * max(2 * easy // max(len(hard), 1), 1)
    batches.ease()
    return train()


def _relabelled(face: Face, teacher: PosePredictor) -> Face:
    """The mean of its label and the teacher's reading, whose errors differ, with more pitch."""
    if not math.isfinite(face.spread_deg):
        return face
    rotation, reading = face.rotation, teacher.predict_views(face.picture, face.region, 2)
    if reading.error_rad <= 0.1:  # else it is a kind of face that the teacher has not learned
        rotation = rotations.nearest_rotation(rotation + reading.rotation)
    twist = rotations.about(2, rotations.twist(rotation))
    yaw, pitch, roll = rotations.angles_of(twist.T @ rotation)
    pitch = _USUAL_PITCH_DEG + _PITCH_GAIN * (pitch - _USUAL_PITCH_DEG)
    return face._replace(rotation=twist @ rotations.from_euler((yaw, pitch, roll)))


def _for_predictor(
    photographs: Corpus, heads: Path | None, renders: int, run: Run
) -> tuple[Corpus, NetworkDetector]:
    """The photographs with avatars and unclear faces, and the detector that found those."""
    corpus, proposer = _with_avatars(photographs, heads, run.scaled(renders), run), _proposer(run)
    promote_unclear_faces(corpus, proposer, run.log)
    return corpus, proposer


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
