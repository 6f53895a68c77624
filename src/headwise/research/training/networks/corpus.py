"""Decoded training pictures, held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array, Log, counted
from headwise.errors import InputError
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.face import region_from_box
from headwise.geometry.rotations import twist
from headwise.research.datasets import Label, Sample

_LEAST_FACE_SIDE = 16  # smaller faces teach the detector only
_HOLD_OUT_EVERY = 50


class Face(NamedTuple):
    picture: Array  # grey bytes, or depth in millimetres
    region: Region
    rotation: Array  # relative to the line of sight
    spread_deg: float = 0.0  # how unsure its label is


class Scene(NamedTuple):
    """A picture in which every face is either listed or lies in a region to ignore."""

    picture: Array
    regions: list[Region]
    ignore: list[Region]


@dataclass
class Corpus:
    faces: list[Face] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)
    lookalikes: list[tuple[Array, Region]] = field(default_factory=list)
    """Regions without a face on which a detector fired."""


def photo_corpora(samples: Sequence[Sample], log: Log) -> tuple[Corpus, Corpus]:
    """Pictures to train on, and one in fifty held out for calibration."""
    training, held_out = Corpus(), Corpus()
    for number, sample in enumerate(counted(samples, log, "pictures decoded", 10_000)):
        corpus = held_out if number % _HOLD_OUT_EVERY == 0 else training
        frame = sample.load()
        if frame.image is None:
            raise InputError(f"{sample.name}: has no picture")
        grey = to_grey(frame.image)
        faces = [face for label in sample.labels if (face := _face(frame, grey, label))]
        corpus.faces += [face for face in faces if face.region.side >= _LEAST_FACE_SIDE]
        regions = [face.region for face in faces]
        if len(faces) == len(sample.labels) and (
            sample.complete or max(grey.shape) > 2 * regions[0].side
        ):
            corpus.scenes.append(Scene(grey, regions, list(map(Region.around, sample.ignore))))
    if not (training.faces and training.scenes and held_out.faces):
        raise InputError(
            f"networks need faces of {_LEAST_FACE_SIDE} px or more, and some whole pictures; "
            f"found {len(training.faces)} and {len(training.scenes)}"
        )
    return training, held_out


_default_estimator = cache(Estimator)


def _face(frame: Frame, grey: Array, label: Label) -> Face | None:
    if label.rotation is None:
        return None
    region = label.region
    if region is None:  # everybody's boxes differ; the shipped model says where the face is
        boxes = label.box and [label.box]
        heads = _default_estimator().estimate_frame(Frame(grey, None, frame.camera), boxes)
        if (index := label.match([head.box for head in heads], frame)) is not None:
            region = heads[index].region
        elif label.box is not None:
            region = region_from_box(label.box, label.rotation)
        else:
            return None
    sight = frame.camera.sight(region.x, region.y).rotation if frame.camera else np.eye(3)
    rotation = sight.T @ label.rotation
    return Face(grey, region._replace(angle=twist(rotation)), rotation, label.spread_deg)
