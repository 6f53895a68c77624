"""Train the two networks that tracking adds to any model: same person, and whole head."""

import zlib
from functools import partial
from pathlib import Path

import numpy as np

from headwise.io.archive import Archive
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Runtime
from headwise.research.datasets import Sample
from headwise.research.synthesis.avatars import load_avatars
from headwise.research.synthesis.heads import IctHeads
from headwise.research.synthesis.turning import HeadTurner
from headwise.research.training.networks.architectures import LikenessNetwork, small_network
from headwise.research.training.networks.avatar_faces import avatar_heads
from headwise.research.training.networks.corpus import Corpus, photo_corpora
from headwise.research.training.networks.head_batches import (
    HeadBatches,
    as_heads,
    faceless_heads,
    self_labelled,
)
from headwise.research.training.networks.likeness_batches import SIZE, LikenessBatches, Portrait
from headwise.research.training.networks.people_calibration import (
    fit_likeness,
    fit_whitening,
    fit_whole_head,
)
from headwise.research.training.networks.run import Run, Schedule

LIKENESS = Schedule(15_000)
WHOLE_HEAD = Schedule(7_000, {0.35: 0.3, 0.7: 0.3})
_RENDERS = 16_000
_HOLD_OUT_PEOPLE = 6  # one in so many


def build_people_model(
    samples: list[Sample], portraits: list[Portrait], heads: Path, run: Run, terms: str
) -> Archive:
    training, held_out = photo_corpora(samples, run.log)
    networks = {
        "likeness": train_likeness(portraits, heads, run),
        "whole_head": train_whole_head(training, samples, heads, run),
    }
    likeness, whole_head = (Runtime().load(content) for content in networks.values())
    strangers = [portrait for portrait in portraits if is_held_out(portrait)]
    whitening = fit_whitening(likeness, [p for p in portraits if not is_held_out(p)])
    description = {
        "kind": "people",
        "likeness": fit_likeness(likeness, whitening, strangers, samples, run.log)._asdict(),
        "whole_head": fit_whole_head(whole_head, as_heads(held_out), run.log),
        "steps": {
            "likeness": run.scaled(LIKENESS.steps),
            "whole_head": run.scaled(WHOLE_HEAD.steps),
        },
        "terms": terms,
    }
    model = Archive(description, {f"{name}.onnx": content for name, content in networks.items()})
    model.add_arrays("likeness", {"whitening": whitening})
    return model


def is_held_out(portrait: Portrait) -> bool:
    subject = portrait.subject
    return subject is not None and zlib.crc32(subject.encode()) % _HOLD_OUT_PEOPLE == 0


def train_likeness(portraits: list[Portrait], heads: Path, run: Run) -> bytes:
    training = [portrait for portrait in portraits if not is_held_out(portrait)]
    batches = LikenessBatches(training, HeadTurner(IctHeads(heads).average()))
    build = partial(LikenessNetwork, SIZE, len(portraits[0].vector))
    return run.network("likeness", build, batches, LIKENESS)


def train_whole_head(photographs: Corpus, samples: list[Sample], heads: Path, run: Run) -> bytes:
    """With pauses to label real heads that show no face, and to collect what fools it."""
    if done := run.finished("whole_head"):
        return done
    corpus, rng = as_heads(photographs), np.random.default_rng(0)
    empty = [scene for scene in corpus.scenes if not scene.regions + scene.ignore] or corpus.scenes
    corpus.renders = avatar_heads(load_avatars(heads), empty, run.scaled(_RENDERS), rng)
    batches = HeadBatches(corpus, faceless_heads(samples), 48)
    train = partial(run.network, "whole_head", small_network, batches, WHOLE_HEAD)
    corpus.lookalikes += run.lookalikes("whole_head", corpus.scenes, None)
    for until, fooled in WHOLE_HEAD.pauses.items():
        so_far = PosePredictor(Runtime().load(train(until)), turns=False)
        batches.faceless = [self_labelled(head, so_far) for head in batches.faceless]
        hard = run.lookalikes(f"whole_head-{until:.0%}", corpus.scenes, None, so_far, fooled)
        corpus.lookalikes += hard * max(len(corpus.lookalikes) // max(len(hard), 1), 1)
    return train()
