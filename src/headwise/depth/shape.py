"""A compact face shape: distances from a point inside the head along fixed directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headwise.arrays import Array

ORIGIN_MM = np.array((0.0, 20.0, 80.0), np.float32)


@dataclass(frozen=True, eq=False)
class FaceShape:
    directions: Array  # (points, 3)
    distance_mm: Array  # (points,) of the mean face
    modes_mm: Array  # (points, modes), for weights of unit variance
    normals: Array  # (points, 3) of the mean face
    spread_mm: Array  # (points,) what the modes leave unexplained, expressions included

    def points(self, weights: Array) -> Array:
        """(3, points) in head axes."""
        distance = self.distance_mm + self.modes_mm @ weights.astype(np.float32)
        return ORIGIN_MM[:, None] + self._directions_by_axis * distance

    @cached_property
    def _directions_by_axis(self) -> Array:
        return self.directions.T.copy()

    @cached_property
    def jacobian(self) -> Array:
        """How far each point moves along its normal with rotation, translation and each mode."""
        mean = self.points(np.zeros(self.modes_mm.shape[1])).T
        along_normal = np.sum(self.directions * self.normals, axis=1, keepdims=True)
        return np.hstack((np.cross(mean, self.normals), self.normals, self.modes_mm * along_normal))
