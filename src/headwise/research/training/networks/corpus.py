"""Decoded training pictures, held in memory."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array, Log, counted
from headwise.errors import InputError
from headwise.estimation.search import faces_in_boxes, find_faces
from headwise.frame import Frame
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.face import region_from_box
from headwise.geometry.rotations import twist
from headwise.io.archive import open_archive
from headwise.neural.model import load_locator
from headwise.neural.runtime import Runtime
from headwise.research.datasets import Label, Sample
from headwise.stages import Locator

_LEAST_FACE_SIDE = 16  # smaller faces teach the detector only
_HOLD_OUT_CROPS, _HOLD_OUT_SCENES = 50, 14  # one in so many
_SET_SIZE_POWER = 0.7  # a data set's share grows with its size, but more slowly


class Face(NamedTuple):
    picture: Array  # grey bytes, or depth in millimetres
    region: Region
    rotation: Array  # relative to the line of sight
    spread_deg: float = 0.0  # how unsure its label is; infinite if there is only a box
    twin: Array | None = None  # the same picture with another expression
    weight: float = 1.0  # how often it is drawn

    @property
    def has_surroundings(self) -> bool:
        return min(self.picture.shape) > 1.3 * self.region.side


class Scene(NamedTuple):
    """A picture in which every face is either listed or lies in a region to ignore."""

    picture: Array
    regions: list[Region]
    ignore: list[Region]
    weight: float = 1.0
    ignores_heads: bool = False  # whether some regions to ignore are the backs of heads


@dataclass
class Corpus:
    faces: list[Face] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)
    renders: list[Face] = field(default_factory=list)
    """Faces whose pose is exact."""
    lookalikes: list[tuple[Array, Region]] = field(default_factory=list)
    """Regions without a face on which a detector fired."""


class Lottery:
    """Draws indices in proportion to their weights."""

    def __init__(self, weights: Array | list[float]) -> None:
        self._cumulative = np.cumsum(weights) / np.sum(weights)

    def draw(self, rng: np.random.Generator) -> int:
        return int(self._cumulative[:-1].searchsorted(rng.random()))


def photo_corpora(samples: Sequence[Sample], log: Log) -> tuple[Corpus, Corpus]:
    """Pictures to train on, and some that are held out for calibration."""
    training, held_out = Corpus(), Corpus()
    sets = list(map(_data_set, samples))
    sizes = Counter(sets)
    for number, sample in enumerate(counted(samples, log, "pictures decoded", 10_000)):
        every = _HOLD_OUT_SCENES if sample.complete else _HOLD_OUT_CROPS
        corpus = held_out if number % every == 0 else training
        frame = sample.load()
        if frame.image is None:
            raise InputError(f"{sample.name}: has no picture")
        grey, weight = to_grey(frame.image), sizes[sets[number]] ** (_SET_SIZE_POWER - 1)
        faces = [face for label in sample.labels if (face := _face(frame, grey, label))]
        corpus.faces += [
            face._replace(weight=weight) for face in faces if face.region.side >= _LEAST_FACE_SIDE
        ]
        regions = [face.region for face in faces]
        if len(faces) == len(sample.labels) and (
            sample.complete or max(grey.shape) > 2 * regions[0].side
        ):
            ignore = list(map(Region.around, sample.ignore))
            corpus.scenes.append(Scene(grey, regions, ignore, weight, bool(sample.heads)))
    if not (training.faces and training.scenes and held_out.faces):
        raise InputError(
            f"networks need faces of {_LEAST_FACE_SIDE} px or more, and some whole pictures; "
            f"found {len(training.faces)} and {len(training.scenes)}"
        )
    return training, held_out


def _data_set(sample: Sample) -> str:
    """Each Parquet file is a set of its own; all else is one."""
    file, found, _ = sample.name.partition(".parquet:")
    return file if found else ""


@cache
def _default_locator() -> Locator:
    return load_locator(open_archive("default"), Runtime())


def _face(frame: Frame, grey: Array, label: Label) -> Face | None:
    if label.rotation is None:
        return label.box and Face(grey, region_from_box(label.box, np.eye(3)), np.eye(3), math.inf)
    region = label.region
    if region is None:  # everybody's boxes differ; the shipped model says where the face is
        locator, view = _default_locator(), Frame(grey)
        faces = (
            faces_in_boxes(locator, view, [label.box])
            if label.box
            else find_faces(locator, view, None)
        )
        regions = [face.region for face in faces if face]
        if (index := label.match([region.box() for region in regions], frame)) is not None:
            region = regions[index]
        elif label.box is not None:
            region = region_from_box(label.box, label.rotation)
        else:
            return None
    sight = frame.camera.sight(region.x, region.y).rotation if frame.camera else np.eye(3)
    rotation = sight.T @ label.rotation
    return Face(grey, region._replace(angle=twist(rotation)), rotation, label.spread_deg)
