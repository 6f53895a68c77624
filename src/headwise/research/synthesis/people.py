"""Whole people around a head mesh: neck, torso, arms, hair and a hand."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.research.synthesis.heads import IctHeads, MakeHumanHeads, Mesh

_NECK_PIVOT_MM = np.array((0.0, 100.0, 90.0))


@cache
def _sphere() -> Mesh:
    index = np.arange(260) + 0.5
    y, angle = 1 - 2 * index / len(index), index * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - y**2)
    points = np.column_stack((ring * np.cos(angle), y, ring * np.sin(angle)))
    return Mesh(points, ConvexHull(points).simplices)


def blob(
    centre: Array | tuple[float, ...], radii: Array | tuple[float, ...], round_: float = 1
) -> Mesh:
    """An ellipsoid, which becomes a box as `round_` falls towards zero."""
    points, triangles = _sphere()
    return Mesh(np.sign(points) * abs(points) ** round_ * radii + centre, triangles)


def limb(start: Array, end: Array, radius_mm: float) -> Mesh:
    along = end - start
    direction = along if along[2] >= 0 else -along
    shape = blob((0, 0, 0), (radius_mm, radius_mm, float(np.linalg.norm(along)) / 1.8), 0.7)
    return shape.placed(rotations.towards(direction), (start + end) / 2)


def random_rotation(rng: np.random.Generator, most_deg: tuple[float, ...] = (90, 60, 45)) -> Array:
    """Any pose up to these limits, the moderate ones most often."""
    return rotations.from_euler(rng.triangular(-1, 0, 1, 3) * 1.15 * np.array(most_deg))


class People:
    """Random identities and expressions. Meshes are placed with the eyes at the origin."""

    def __init__(self, folder: Path) -> None:
        self.ict, self._makehuman = IctHeads(folder), MakeHumanHeads(folder)

    def head(self, rng: np.random.Generator, expression: bool = True) -> Mesh:
        family = self.ict if rng.random() < 0.8 else self._makehuman
        person = family.person(rng)
        return family.expressive(person, rng) if expression else person


def dress(
    head: Mesh, rotation: Array, rng: np.random.Generator, hand_share: float = 0.15
) -> list[Mesh]:
    """The head at `rotation` with hair, on a body that follows it only in part."""
    yaw = rotations.angles_of(rotation)[0]
    body = rotations.from_euler((yaw * rng.random() ** 2, *rng.normal(0, (7, 5))))
    shift = rotation @ _NECK_PIVOT_MM - body @ _NECK_PIVOT_MM
    vertices = _with_hair(head.vertices, rng)
    below_jaw = vertices[:, 1] + 0.55 * np.clip(vertices[:, 2], 0, 110) - 135
    follows_body = np.clip(below_jaw / 55, 0, 1)[:, None]
    bent = (1 - follows_body) * (vertices @ rotation.T) + follows_body * (vertices @ body.T + shift)
    parts = [Mesh(bent, head.triangles)]
    if rng.random() < 0.35:  # long hair or a hood
        radii = rng.uniform((80, 110, 60), (115, 190, 95))
        parts.append(blob((0, radii[1] - 115, 30 + radii[2]), radii).placed(rotation, np.zeros(3)))
    if rng.random() < 0.1:  # glasses
        rims = [blob((x, 0, -24), (27, 17, 3), 0.6) for x in (-32, 32)]
        parts += [rim.placed(rotation, np.zeros(3)) for rim in rims]
    if rng.random() < 0.92:
        parts += [part.placed(body, shift) for part in _body(rng)]
    if rng.random() < hand_share:
        centre = rotation @ (0, 50, 20) + rng.uniform((-70, -40, -190), (70, 70, -90))
        parts += _hand(centre, rng)
    return parts


def _with_hair(vertices: Array, rng: np.random.Generator) -> Array:
    x, y, z = vertices.T
    hairline = rng.uniform(-75, -25) + np.clip(z - 25, 0, None) * rng.uniform(0.6, 2.0)
    scalp = np.clip((hairline - y) / 15, 0, 1) * (y < 90)
    waves = np.sin(vertices @ rng.normal(0, 0.07, (3, 4)).astype(np.float32)).mean(1)
    thickness = 35 * rng.random() ** 1.5 * scalp * (1 + 0.6 * waves)
    if rng.random() < 0.12:  # a beard
        thickness += rng.uniform(3, 14) * np.clip((y - 78) / 20, 0, 1) * (z < 55) * (y < 135)
    outward = np.column_stack((x, y, z - 70))
    return vertices + outward * (thickness / (np.linalg.norm(outward, axis=1) + 1))[:, None]


def _body(rng: np.random.Generator) -> list[Mesh]:
    half_width, half_depth, top = rng.uniform((160, 85, 135), (235, 140, 175))
    parts = [blob((0, top + 330, 100), (half_width, 330, half_depth), rng.uniform(0.5, 0.8))]
    for side in (-1, 1):
        shoulder = np.array((side * half_width, top + 80, 100))
        elbow = shoulder + rng.normal((side * 50, 240, -50), 70)
        wrist = elbow + rng.normal((0, 0, -120), 140)
        parts += [limb(shoulder, elbow, 50), limb(elbow, wrist, 38), blob(wrist, (42, 55, 35))]
    return parts


def _hand(centre: Array, rng: np.random.Generator) -> list[Mesh]:
    parts = [
        blob((0, 0, 0), (42, 48, 15), 0.7),
        limb(np.array((0, 40, 0)), np.array((0, 300, 0)), 30),
    ]
    for x in (-30, -10, 10, 30):
        tip = np.array((x * rng.uniform(1, 1.8), -rng.uniform(60, 115), rng.normal(0, 12)))
        parts.append(limb(np.array((x, -35, 0)), tip, 9))
    turn = rotations.from_euler(rng.normal(0, (25, 15, 45)))
    return [part.placed(turn, centre) for part in parts]
