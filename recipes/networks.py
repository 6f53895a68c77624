"""The recipe of `default` and `accurate`."""

from pathlib import Path

from headwise.arrays import Log
from headwise.io.archive import open_archive
from headwise.research.datasets import load_dataset
from headwise.research.training.networks.build import Part, build_networks, train_part
from headwise.research.training.networks.run import Run

TERMS = (
    "Fitted to model-labelled photographs from FairFace (CC BY 4.0), FDDB, APPA-REAL, CFP, LFW "
    "and ROF (research use), Pointing'04, a face-mask set (no licence stated) and Hard Hat Workers "
    "(public domain); to pictures of nobody (CC BY, CC BY-SA and research use); and to renders of "
    "VALID avatars and ICT-FaceKit (MIT) and MakeHuman (CC0) heads. The labelling network, "
    "opentrack's, was trained partly on non-commercial data. See docs/models.md."
)
# Its networks are tuned: to reach that accuracy from scratch takes a day more.
_START = Path(__file__).with_name("start.headwise")


def build(data: Path, output: Path, checkpoints: Path, only: Part | None, log: Log) -> None:
    run = Run(checkpoints, 1.0, log, open_archive(_START))
    inputs = load_dataset(data / "train"), data / "heads", run
    if only:
        train_part(only, *inputs)
        return
    for name, archive in build_networks(*inputs, TERMS).items():
        archive.save(output / f"{name}.headwise")
