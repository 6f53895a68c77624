"""What each network is trained on, in which order, and for how long."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from headwise.depth.relief import depth_levels, depth_view
from headwise.neural.detector import NetworkDetector
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Network, Runtime
from headwise.research.synthesis.avatars import load_avatars
from headwise.research.synthesis.heads import IctHeads
from headwise.research.synthesis.people import People
from headwise.research.synthesis.turning import HeadTurner
from headwise.research.training.networks.architectures import DetectorNetwork, PoseNetwork
from headwise.research.training.networks.avatar_faces import avatar_backs, avatar_faces
from headwise.research.training.networks.corpus import Corpus
from headwise.research.training.networks.depth_batches import (
    DepthDetectorBatches,
    DepthPoseBatches,
    rendered_corpus,
)
from headwise.research.training.networks.detector_batches import DetectorBatches
from headwise.research.training.networks.pose_batches import PoseBatches
from headwise.research.training.networks.restore import restored
from headwise.research.training.networks.run import Run

STEPS = {
    "scout": 1_500,
    "detector": 54_000,
    "pose": 44_000,
    "pose_tuning": 9_000,
    "depth_detector": 6_000,
    "depth_pose": 9_000,
    "depth_pose_tuning": 2_000,
}
DEPTH_SCENES = 14_000
_DETECTOR_PAUSES = (0.3, 0.65)
# The share of its steps at which a pose network pauses, and the score that counts as fooled.
_POSE_PAUSES = {
    "pose": {0.1: 0.04, 0.3: 0.35, 0.55: 0.35, 0.78: 0.3},
    "pose_tuning": {0.0: 0.2, 0.5: 0.3},
    "depth_pose": {0.35: 0.1, 0.7: 0.1},
    "depth_pose_tuning": {0.0: 0.1},
}
_TUNING_RATE = 0.25  # of the peak learning rate
_LAST_HARDNESS = 0.55  # the end of training is for precision on the clean faces that most are


def stage_name(network: str, start: bytes | None) -> str:
    return f"{network}_tuning" if start else network


def train_detectors(photographs: Corpus, heads: Path | None, run: Run) -> tuple[bytes, bytes]:
    """The quick detector and the deeper one."""
    if (quick := run.finished("detector")) and (deep := run.finished("detector", stage=1)):
        return quick, deep
    corpus = _with_avatars(photographs, heads, run.scaled(3_000), run)
    train = partial(
        run.network,
        "detector",
        partial(DetectorNetwork, blocks=(1, 2)),
        DetectorBatches(corpus),
        STEPS["detector"],
    )
    for until in _DETECTOR_PAUSES:
        detector = NetworkDetector(Runtime().load(train(until)))
        corpus.lookalikes += run.lookalikes(f"detector-{until:.0%}", corpus.scenes, detector)
    return train(), train(stage=1)


def train_pose(
    photographs: Corpus, heads: Path | None, run: Run, start: bytes | None = None
) -> bytes:
    """The pose network, from scratch or by tuning the format 1 network `start`.

    A briefly trained detector, the scout, shows it what is not a face.
    """
    if done := run.finished(stage_name("pose", start)):
        return done
    corpus = _with_avatars(photographs, heads, run.scaled(14_000), run)
    scout = run.network("scout", DetectorNetwork, DetectorBatches(corpus), STEPS["scout"])
    batches = PoseBatches(corpus, 64, HeadTurner(IctHeads(heads).average()) if heads else None)
    detector = NetworkDetector(Runtime().load(scout))
    return _train_predictor("pose", PoseNetwork, start, batches, detector, PosePredictor, run)


def train_depth(people: People, run: Run, start: bytes | None = None) -> tuple[bytes, bytes]:
    """The detector and the pose network for depth."""
    if (content := run.finished("depth_detector")) and (
        pose := run.finished(stage_name("depth_pose", start))
    ):
        return content, pose
    corpus = rendered_corpus(people, range(run.scaled(DEPTH_SCENES, 20)), run.log)
    steps = STEPS["depth_detector"]
    content = run.network("depth_detector", DetectorNetwork, DepthDetectorBatches(corpus), steps)
    detector = NetworkDetector(Runtime().load(content), depth_levels)
    build = partial(PoseNetwork, 48, (16, 32, 48, 80))
    predictor = partial(PosePredictor, view=depth_view)
    batches = DepthPoseBatches(corpus, 48)
    return content, _train_predictor("depth_pose", build, start, batches, detector, predictor, run)


def _train_predictor(
    name: str,
    build: Callable[[], PoseNetwork],
    start: bytes | None,
    batches: PoseBatches,
    detector: NetworkDetector,
    predictor: Callable[[Network], PosePredictor],
    run: Run,
) -> bytes:
    """With pauses to collect the false faces that still fool it."""
    name, corpus, rate = stage_name(name, start), batches.corpus, 1.0
    if start:
        batches.hardness, rate = _LAST_HARDNESS, _TUNING_RATE
        build = partial(restored, build, start, batches.draw(512, np.random.default_rng(0))[0])
    train = partial(run.network, name, build, batches, STEPS[name], peak_rate=rate)
    corpus.lookalikes += run.lookalikes(name, corpus.scenes, detector)
    easy = len(corpus.lookalikes)
    for until, fooled in _POSE_PAUSES[name].items():
        so_far = predictor(Runtime().load(train(until)))
        hard = run.lookalikes(f"{name}-{until:.0%}", corpus.scenes, detector, so_far, fooled)
        corpus.lookalikes += hard * max(2 * easy // max(len(hard), 1), 1)
    batches.hardness = _LAST_HARDNESS
    return train()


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
