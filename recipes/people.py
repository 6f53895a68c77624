"""The recipe of the networks that tell people apart, and follow a head that turns away."""

from pathlib import Path
from typing import Literal

from headwise.arrays import Log
from headwise.neural.people import SHIPPED_PATH
from headwise.research.datasets import load_dataset
from headwise.research.training.networks import people
from headwise.research.training.networks.corpus import photo_corpora
from headwise.research.training.networks.likeness_batches import load_portraits
from headwise.research.training.networks.run import Run

TERMS = (
    "Fitted to the photographs and renders of the default model. The same-person network learned "
    "from vectors that were model-labelled by MobileFaceNet (Chen et al.; weights by Xiaoccer, "
    "fitted to CASIA-WebFace; no licence stated, treat as research use). See docs/models.md."
)
Part = Literal["likeness", "whole-head"]


def build(data: Path, output: Path, checkpoints: Path, only: Part | None, log: Log) -> None:
    run, heads, samples = Run(checkpoints, 1.0, log), data / "heads", load_dataset(data / "train")
    if only == "whole-head":
        people.train_whole_head(photo_corpora(samples, log)[0], samples, heads, run)
        return
    portraits = load_portraits(data / "train", data / "likeness", log)
    if only:
        people.train_likeness(portraits, heads, run)
    else:
        model = people.build_people_model(samples, portraits, heads, run, TERMS)
        model.save(output / SHIPPED_PATH.name)
