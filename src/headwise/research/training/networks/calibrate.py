"""Turn the network's guess at its own error into `sigma_deg`."""

import math
from collections.abc import Iterable

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.geometry.placement import Placement
from headwise.neural.pose import PoseReader
from headwise.research.synthesis.heads import IctHeads
from headwise.research.synthesis.people import random_rotation
from headwise.research.synthesis.shading import render_grey
from headwise.research.training.networks.corpus import Face

_MEDIAN_OVER_SIGMA = 1.538  # of the length of a Gaussian vector in three dimensions


def _errors(reader: PoseReader, faces: Iterable[Face]) -> Array:
    """(true, guessed) geodesic errors in degrees."""
    pairs = []
    for picture, region, rotation, _ in faces:
        reading = reader.read(picture, reader.read(picture, region).region)
        error = rotations.geodesic_deg(reading.rotation, rotation)
        pairs.append((error, math.degrees(reading.error_rad)))
    return np.array(pairs).T


def sigma_terms(reader: PoseReader, held_out: list[Face], exact: list[Face]) -> dict[str, float]:
    """sigma = hypot(scale * guess, floor).

    The scale comes from held-out labels. Those share the errors of whatever made them, so the
    floor is what more is needed on faces whose pose is known exactly.
    """
    error, guess = _errors(reader, held_out)
    scale, floor = float(np.median(error / guess)) / _MEDIAN_OVER_SIGMA, 0.0
    if exact:
        error, guess = _errors(reader, exact)
        lacking = np.median((error / _MEDIAN_OVER_SIGMA) ** 2 - (scale * guess) ** 2)
        floor = math.sqrt(max(lacking, 0.0))
    return {"scale": round(scale, 3), "floor_deg": round(floor, 2)}


def rendered_faces(heads: IctHeads, count: int = 400) -> list[Face]:
    rng, camera = np.random.default_rng(1), Camera(600, 600, 79.5, 79.5, 160, 160)
    faces = []
    for _ in range(count):
        placement = Placement(random_rotation(rng, (70, 35, 20)), np.array((0, -25.0, 1100.0)))
        picture = render_grey(heads.expressive(heads.person(rng), rng), placement, camera)
        region = Region(*placement.region(camera)[:4])
        faces.append(Face(picture, region, placement.relative_rotation()))
    return faces
