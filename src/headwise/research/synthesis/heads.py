"""Head meshes in our head axes, with the origin midway between the eyeball centres."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.errors import reading
from headwise.geometry.rotations import from_euler

_EYES_MM = np.array((0.0, 36.2, 84.3))
_TO_HEAD_AXES = np.array((1.0, -1.0, -1.0), np.float32)
_DRAWN_MATERIALS = 8  # the rest are lashes and films over the eye


class Mesh(NamedTuple):
    vertices: Array
    triangles: Array

    def placed(self, rotation: Array, position_mm: Array) -> Mesh:
        return Mesh(self.vertices @ rotation.T + position_mm, self.triangles)

    def normals(self) -> Array:
        """Outward unit normals at the vertices."""
        a, b, c = self.vertices[self.triangles.T]
        faces = np.repeat(np.cross(b - a, c - a), 3, axis=0)
        corners, count = self.triangles.ravel(), len(self.vertices)
        sums = np.stack([np.bincount(corners, part, count) for part in faces.T], axis=1)
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)


def _load(path: Path) -> dict[str, Array]:
    with reading(path, "a head model"), np.load(path) as archive:
        return dict(archive)


def _combine(weights: Array, basis: Array) -> Array:
    return np.tensordot(weights.astype(np.float32), basis, 1)


def _expression(basis: Array, rng: np.random.Generator) -> Array:
    active = rng.choice(len(basis), rng.integers(0, 7), replace=False)
    return _combine(rng.uniform(0, 0.7, len(active)), basis[active])


class IctHeads:
    """The ICT Face Model Light: a linear space of scanned adults."""

    FACE_VERTICES = 9409

    def __init__(self, folder: Path) -> None:
        data = _load(folder / "ict_facekit.npz")
        eyeballs = data["region_ranges"][np.char.startswith(data["region_names"], "sclera")]
        eyes = np.concatenate([np.arange(*span) for span in eyeballs])
        self.mean = ((data["mean"] - _EYES_MM) * _TO_HEAD_AXES).astype(np.float32)
        identity = data["identity"].astype(np.float32) * _TO_HEAD_AXES
        self.identity = identity - identity[:, eyes].mean(1, keepdims=True)
        self.expression = data["expression"].astype(np.float32) * _TO_HEAD_AXES
        drawn = data["triangle_material"] < _DRAWN_MATERIALS
        self.triangles, self.materials = data["triangles"][drawn], data["triangle_material"][drawn]
        self.landmarks = data["landmarks68"]

    def average(self) -> Mesh:
        return Mesh(self.mean, self.triangles)

    def person(self, rng: np.random.Generator) -> Mesh:
        weights = rng.standard_normal(len(self.identity))
        return Mesh(self.mean + _combine(weights, self.identity), self.triangles)

    def expressive(self, person: Mesh, rng: np.random.Generator) -> Mesh:
        return Mesh(person.vertices + _expression(self.expression, rng), person.triangles)


class MakeHumanHeads:
    """MakeHuman's heads: modelled rather than scanned, and of every age."""

    _TO_ICT_ZERO = from_euler((0.0, 3.3, 0.0)).astype(np.float32)

    def __init__(self, folder: Path) -> None:
        data = _load(folder / "makehuman_head.npz")
        self._mean, self._macro, self._identity, self.expression = (
            data[name].astype(np.float32) * _TO_HEAD_AXES @ self._TO_ICT_ZERO.T
            for name in ("mean", "macro", "identity", "expression")
        )
        eyeballs = data["region_ranges"][np.char.startswith(data["region_names"], "eye_")]
        self._eyes = np.concatenate([np.arange(*span) for span in eyeballs])
        self._triangles = data["triangles"]

    def person(self, rng: np.random.Generator) -> Mesh:
        sliders = rng.choice(len(self._identity), 25, replace=False)
        vertices = (
            self._mean
            + _combine(rng.dirichlet(np.full(len(self._macro), 0.3)), self._macro)
            + _combine(rng.uniform(0, 0.5, len(sliders)), self._identity[sliders])
        )
        return Mesh(vertices - vertices[self._eyes].mean(0), self._triangles)

    def expressive(self, person: Mesh, rng: np.random.Generator) -> Mesh:
        return Mesh(person.vertices + _expression(self.expression, rng), person.triangles)


def load_scan(path: Path) -> Mesh:
    """A single head that is aligned to the ICT model."""
    data = _load(path)
    return Mesh((data["mean"] - _EYES_MM) * _TO_HEAD_AXES, data["triangles"])
