"""Turn the head in a photograph by a known rotation, by wrapping it on the average head.

Photographs seldom show strong pitch. Turning them supplies it, with labels that change by exactly
the rotation applied.
"""

import math

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM
from headwise.research.synthesis.heads import Mesh
from headwise.research.synthesis.raster import rasterise

_SIZE, _SPAN_MM = 120, 250.0  # of the turned picture
_COARSE = 60  # the relief is smooth enough to keep at half that size
_STEP_RAD = np.radians(4.0)
_FAR_MM = 1e5  # a long lens stands in for a parallel projection
_LABELLED_EYES_MM = np.array((0.0, 2.0, 4.0))  # from labels' eye point to the mesh's


def nearby_pose(rotation: Array, rng: np.random.Generator) -> Array:
    """Mostly a change of pitch; yaw turns away, since the far cheek was not photographed."""
    upright = rotations.about(2, -rotations.twist(rotation))
    nod, turn = np.clip(rng.normal(0, (0.3, 0.16)), -0.55, 0.55).tolist()
    rotation = upright @ rotation
    if abs(rotation[0, 2]) > 0.3:
        turn = math.copysign(turn, rotation[0, 2]) * max(rotation[2, 2], 0.0)
    return rotations.from_rotvec(np.array((nod, turn, 0.0))) @ rotation


class HeadTurner:
    def __init__(self, head: Mesh) -> None:
        vertices = head.vertices + _LABELLED_EYES_MM - CENTRE_FROM_EYES_MM
        # The neck does not turn with the head: cut along the jaw.
        above_jaw = head.vertices[:, 1] < 128 - 0.55 * np.maximum(head.vertices[:, 2], 0)
        self._head = Mesh(vertices, head.triangles[above_jaw[head.triangles].all(1)])
        self._reliefs: dict[tuple[int, int], Array] = {}
        steps = (np.arange(_COARSE, dtype=np.float32) - (_COARSE - 1) / 2) * _SPAN_MM / _COARSE
        self._grid = np.meshgrid(steps, steps)

    def turn(
        self, grey: Array, region: Region, rotation: Array, target: Array
    ) -> tuple[Array, Region, Array]:
        """The picture, face region and rotation of the head turned to `target`, set upright."""
        target = rotations.about(2, -rotations.twist(target)) @ target
        swing = np.rint(rotations.to_rotvec(target) / _STEP_RAD)
        back = (rotation @ target.T)[:2] * (region.side / REGION_SIDE_MM)
        source = cv2.transform(
            self._relief(int(swing[0]), int(swing[1])), np.column_stack((back, region[:2]))
        )
        source = cv2.resize(source, (_SIZE, _SIZE))
        turned = cv2.remap(grey, source, np.empty(0), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        middle = (_SIZE - 1) / 2
        return turned, Region(middle, middle, _SIZE * REGION_SIDE_MM / _SPAN_MM), target

    def _relief(self, pitch_step: int, yaw_step: int) -> Array:
        """The 3D point seen at each pixel; beyond the head, a sheet that continues its outline."""
        key = pitch_step, yaw_step
        if key not in self._reliefs:
            focal, middle = _FAR_MM * _COARSE / _SPAN_MM, (_COARSE - 1) / 2
            rotation = rotations.from_rotvec(np.array((*key, 0)) * _STEP_RAD)
            depth, seen = rasterise(
                *self._head.placed(rotation, np.array((0, 0, _FAR_MM))),
                Camera(focal, focal, middle, middle, _COARSE, _COARSE),
            )
            inside = (seen >= 0).astype(np.float32)
            z = np.where(seen >= 0, depth - _FAR_MM, 0).astype(np.float32)
            spread = sum(
                weight * cv2.GaussianBlur(cv2.merge((z, inside)), (0, 0), sigma)
                for weight, sigma in ((1.0, 1.5), (1e-2, 5.0), (1e-5, 15.0))
            )
            sheet = np.asarray(spread)[..., 0] / np.maximum(np.asarray(spread)[..., 1], 1e-20)
            relief = cv2.GaussianBlur(np.where(seen >= 0, z, sheet), (0, 0), 0.8)
            self._reliefs[key] = cv2.merge((*self._grid, relief))
        return self._reliefs[key]
