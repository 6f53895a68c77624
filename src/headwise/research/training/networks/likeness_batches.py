"""Crops with the vectors that say whose face each is, for the same-person network."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from headwise.arrays import Array, Log, counted
from headwise.errors import InputError, reading
from headwise.geometry.crop import Region, crop, to_grey
from headwise.neural.likeness import ZOOM
from headwise.research.datasets import load_dataset
from headwise.research.synthesis.turning import HeadTurner, nearby_pose
from headwise.research.training.networks import augment
from headwise.research.training.networks.corpus import Face, Lottery
from headwise.research.training.networks.disguises import PosedCrop

SIZE = 48
_FAR_TURNED = math.cos(math.radians(40))  # rare in photographs, and common in recordings


class Portrait(NamedTuple):
    face: Face
    vector: Array  # model-labelled, of length 1
    subject: str | None


def load_portraits(pictures: Path, vectors: Path, log: Log) -> list[Portrait]:
    """Each `NAME.npz` in `vectors` has a row for each row of `NAME.parquet` in `pictures`."""
    faces, subjects, tables = [], [], []
    for path in sorted(vectors.glob("*.npz")):
        samples = load_dataset(pictures / f"{path.stem}.parquet")
        with reading(path, "likeness vectors"), np.load(path) as file:
            tables.append(_unit(file["vectors"].astype(np.float32)))
            if len(tables[-1]) != len(samples):
                raise InputError(f"has {len(tables[-1])} rows for {len(samples)} pictures")
        for sample in counted(samples, log, f"{path.stem} decoded", 20_000):
            label, grey = sample.labels[0], to_grey(sample.load().pixels)
            if label.region is None or label.rotation is None:
                raise InputError(f"{sample.name}: needs a pose, and the eyes' place")
            faces.append(Face(grey, label.region, label.rotation, weight=len(samples) ** -0.2))
            subjects.append(sample.subject)
    if not tables:
        raise InputError(f"{vectors}: holds no .npz file of likeness vectors")
    targets = np.concatenate(tables)
    targets = _unit(targets - targets.mean(0))
    for rows in by_subject(subjects):  # other pictures of a person steady the label of each
        targets[rows] = _unit(targets[rows] + targets[rows].mean(0))
    return list(map(Portrait, faces, targets, subjects, strict=True))


def by_subject(subjects: Sequence[str | None]) -> list[list[int]]:
    """The places of each person who is there more than once."""
    places = defaultdict(list)
    for place, subject in enumerate(subjects):
        places[subject].append(place)
    return [rows for subject, rows in places.items() if subject and len(rows) > 1]


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class LikenessBatches:
    per_step = 192

    def __init__(self, portraits: list[Portrait], turner: HeadTurner | None) -> None:
        self._portraits, self._turner = portraits, turner
        self._lottery = Lottery(
            [face.weight * (1 + (face.rotation[2, 2] < _FAR_TURNED)) for face, *_ in portraits]
        )

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        drawn = [self._portraits[self._lottery.draw(rng)] for _ in range(count)]
        crops = np.array([self.view(portrait.face, rng) for portrait in drawn])
        return crops[:, None], np.array([portrait.vector for portrait in drawn])

    def losses(self, network: nn.Module, inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        # Squared distance, and not the cosine, so that an unclear face gives a short vector.
        return {"distance": (network(inputs)[0] - targets).square().sum(1).mean()}

    def view(self, face: Face, rng: np.random.Generator) -> Array:
        turned, changed, blur, flip = rng.random(4).tolist()
        picture, region, rotation = face[:3]
        if self._turner and turned < 0.25:
            picture, region, rotation = self._turner.turn(*face[:3], nearby_pose(rotation, rng))
        dx, dy, zoom, tilt = rng.normal(0, (0.017, 0.017, 0.03, 0.05)).tolist()
        side = ZOOM * region.side * math.exp(zoom)
        seen = Region(*region.to_picture(dx, dy), side, region.angle + tilt)
        view = crop(picture, seen, SIZE)
        if changed < 0.22:
            posed = PosedCrop.within(seen, SIZE, region, rotation)
            view = (posed.mask if changed < 0.03 else posed.grimace)(view, rng)
        elif changed < 0.27:
            view = augment.cover(view, view[::-1].copy(), rng)
        if blur < 0.14:
            view = augment.coarsen(view, int(13 + 160 * blur), rng)
        elif blur < 0.22:
            view = augment.smear(view, rng)
        elif blur < 0.4:
            view = augment.sharpen(view, rng)
        return augment.relight(view[:, :: -1 if flip < 0.5 else 1].copy(), rng)
