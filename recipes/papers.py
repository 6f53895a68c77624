"""The recipes of the shipped models that follow the papers."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from headwise.arrays import Array, Log
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.face import REGION_SIDE_MM, box_of
from headwise.geometry.placement import Placement
from headwise.io.archive import Archive
from headwise.research.datasets import Label, Sample, load_dataset
from headwise.research.synthesis.people import People
from headwise.research.synthesis.scenes import render_depth
from headwise.research.synthesis.turning import HeadTurner, nearby_pose
from headwise.research.training.classical import train
from headwise.research.training.recipe import Recipe

TERMS = (
    "Fitted to model-labelled photographs from FairFace (CC BY 4.0), FDDB, APPA-REAL and CFP "
    "(research use) and Pointing'04, and to renders of ICT-FaceKit (MIT) and MakeHuman (CC0) "
    "heads. The labelling network, opentrack's, was trained partly on non-commercial data. "
    "See docs/models.md."
)
_SETS = (
    "faces_appa",
    "faces_cfp",
    "faces_fairface",
    "faces_fddb",
    "frames_pointing04",
    "scenes_fddb",
)
_PAPERS = Recipe(detector="viola-jones", copies=1, mirror=True, max_rows=60_000)
_SAEED = replace(_PAPERS, settings={"spread": 0.7}, components=140, max_rows=21_000)
_SELIM = replace(_PAPERS, features=("grid",))
RECIPES = {
    "svr": _SAEED,
    "svr-rgbd": replace(
        _SAEED, features=("hog", "depth-hog", "hpc", "mcdp"), settings={}, max_rows=14_000
    ),
    "rvm": replace(
        _SELIM, regressor="rvm", settings={"grid.light": "local-contrast", "max_vectors": 400}
    ),
    "rvm-cascade": replace(
        _SELIM,
        regressor="rvm-cascade",
        settings={"grid.light": "local-contrast", "max_vectors": 160},
        search={"depth": (1, 2), "branching": (3, 4)},
    ),
}
_FACES = {"svr": 18_000, "svr-rgbd": 11_000, "rvm": 20_000, "rvm-cascade": 20_000}


def build_paper_model(name: str, data: Path, log: Log) -> Archive:
    recipe = RECIPES[name]
    faces = varied_faces(
        [sample for part in _SETS for sample in load_dataset(data / "train" / f"{part}.parquet")],
        _FACES[name],
    )
    if recipe.needs_depth:
        people = People(data / "heads")
        turner = HeadTurner(people.ict.average())
        faces = [
            _with_rendered_depth(face, people, turner, seed) for seed, face in enumerate(faces)
        ]
    return train(faces, None, recipe, terms=TERMS, log=log)


def varied_faces(samples: list[Sample], count: int) -> list[Sample]:
    """Single faces, favouring strong poses and pictures that show more than the face."""
    singles = [s for s in samples if len(s.labels) == 1 and s.labels[0].region is not None]
    singles = [s for s in singles if s.labels[0].region.side > 70]  # type: ignore[union-attr]
    yaw, pitch, _ = rotations.to_euler(np.array([s.labels[0].rotation for s in singles])).T
    whole = np.array([s.labels[0].box is not None and s.labels[0].box[1] > 0 for s in singles])
    weights = (1 + (yaw / 30) ** 2 + ((pitch - np.median(pitch)) / 12) ** 2).clip(max=6) * (
        1 + 2 * whole
    )
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(singles), min(count, len(singles)), False, weights / weights.sum())
    faces = (singles[index] for index in chosen)
    return [replace(face, subject=face.subject or face.name) for face in faces]


def _with_rendered_depth(sample: Sample, people: People, turner: HeadTurner, seed: int) -> Sample:
    """A photograph, turned further half of the time, with a random head's depth at its pose."""
    rng = np.random.default_rng(seed)
    grey, region, rotation = to_grey(sample.load().pixels), *_located(sample.labels[0])
    if rng.random() < 0.5:
        grey, region, rotation = turner.turn(grey, region, rotation, nearby_pose(rotation, rng))
    focal = region.side * rng.uniform(600, 1300) / REGION_SIDE_MM
    camera = Camera(focal, focal, region.x, region.y, grey.shape[1], grey.shape[0])
    placement = Placement.from_view(region, rotation, camera.sight(region.x, region.y))
    depth = render_depth(camera, [(people.head(rng), placement)], rng, hand_share=0.03)
    load = partial(Frame, grey, depth, camera, camera)
    return Sample(sample.name, load, [Label(rotation, box_of(region, rotation))])


def _located(label: Label) -> tuple[Region, Array]:
    assert label.region is not None
    assert label.rotation is not None
    return label.region, label.rotation
