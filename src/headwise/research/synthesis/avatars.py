"""Textured busts with hair, clothes and expressions, drawn at an exactly known pose."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numba
import numpy as np

from headwise.arrays import Array
from headwise.errors import reading
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement
from headwise.research.synthesis.heads import Mesh
from headwise.research.synthesis.raster import rasterise

TEST_AVATARS = (7, 14, 17, 25, 30, 42)
"""No shipped model is trained or calibrated on these."""

_TO_LABELLED_ZERO = rotations.from_euler((0.0, -5.4, 0.0))
_SUPERSAMPLING = 2


class Light(NamedTuple):
    direction: tuple[float, ...] = (0.0, -0.45, -0.89)  # towards the lamp, in camera axes
    ambient: float = 0.55
    direct: float = 0.55


class Avatar:
    """One VALID bust. Rotations are those that a training photograph would be labelled with."""

    def __init__(self, path: Path) -> None:
        with reading(path, "an avatar"), np.load(path) as data:
            self._vertices = data["vertices"].astype(np.float32)
            self._triangles = data["triangles"].astype(np.int32)
            self._follows_head = data["head_weight"].astype(np.float32)[:, None]
            self._pivot = data["neck_pivot"]
            self._moving = data["expression_vertices"]
            offsets = data["expression_offsets"].astype(np.float32)
            self.expressions = dict(zip(data["expression_names"].tolist(), offsets, strict=True))
            texture = cv2.imdecode(data["texture"], cv2.IMREAD_COLOR)
            assert texture is not None
            self._texture = cv2.cvtColor(cv2.pyrDown(texture), cv2.COLOR_BGR2RGB)
            self._texels = data["uv"].astype(np.float32) * self._texture.shape[1::-1] - 0.5
        # Seams repeat vertices, and would show as creases.
        places, welded = np.unique(self._vertices, axis=0, return_inverse=True)
        self._normals = Mesh(places, welded[self._triangles]).normals()[welded].astype(np.float32)

    def restyled(self, hair: Array, clothes: Array) -> Avatar:
        """With these grey pictures laid over the scalp and the torso."""
        x, y, z = self._vertices.T
        on_head = self._follows_head[:, 0] > 0.5
        scalp = on_head & ((y < -62) | ((z > 105) & (y < 55)) | ((y < -25) & (z > 45)))
        styled = copy.copy(self)
        styled._texture = self._texture.copy()
        for part, picture in ((scalp, hair), (~on_head & (y + abs(x) > 175), clothes)):
            mask = np.zeros(self._texture.shape[:2], np.uint8)
            for corners in self._texels[self._triangles[part[self._triangles].sum(1) > 1]]:
                cv2.fillConvexPoly(mask, corners.round().astype(np.int32), (1,))
            styled._texture[mask > 0] = cv2.resize(picture, mask.shape[::-1])[mask > 0, None]
        return styled

    def draw(
        self,
        picture: Array,
        placement: Placement,
        camera: Camera,
        expression: Mapping[str, float] | None = None,
        *,
        torso: Array | None = None,
        light: Light = Light(),  # noqa: B008
        proportions: Array | tuple[float, ...] = (1.0, 1.0, 1.0),
    ) -> Array:
        """The RGB `picture` with this person in front, their torso at the rotation `torso`."""
        vertices = self._vertices.copy()
        for name, weight in (expression or {}).items():
            vertices[self._moving] += weight * self.expressions[name]
        head = (placement.rotation @ _TO_LABELLED_ZERO.T).astype(np.float32)
        body = (np.eye(3) if torso is None else torso).astype(np.float32)

        def posed(vectors: Array) -> Array:
            with_body = vectors @ body.T
            return with_body + self._follows_head * (vectors @ head.T - with_body)

        stretch = np.asarray(proportions, np.float32)
        points = posed((vertices - self._pivot) * stretch)
        points = points + (head @ (self._pivot * stretch) + placement.position_mm)
        facing = posed(self._normals) @ np.asarray(light.direction, np.float32)
        brightness = light.ambient + light.direct * np.maximum(facing, 0)
        height, width = picture.shape[:2]
        size = (_SUPERSAMPLING * width, _SUPERSAMPLING * height)
        fine = camera.scaled((width, height), size)
        _, seen = rasterise(points, self._triangles, fine)
        canvas = cv2.resize(picture, size)
        corners = np.column_stack((fine.project(points), self._texels, brightness))
        _paint(canvas, seen, self._triangles, corners, self._texture)
        return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)


def load_avatars(heads: Path, test: bool = False) -> list[Avatar]:
    """The avatars in a folder of 3D heads that are for training, or else for testing."""
    paths = sorted((heads / "avatars").glob("avatar_*.npz"))
    return [Avatar(path) for path in paths if (int(path.stem[-2:]) in TEST_AVATARS) == test]


@numba.njit(cache=True, fastmath=True)
def _paint(canvas: Array, seen: Array, triangles: Array, corners: Array, texture: Array) -> None:
    """`corners` has each vertex's pixel (2), texel (2) and brightness."""
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            index = seen[y, x]
            if index < 0:
                continue
            i, j, k = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            ax, ay = corners[i, 0] - x, corners[i, 1] - y
            bx, by = corners[j, 0] - x, corners[j, 1] - y
            cx, cy = corners[k, 0] - x, corners[k, 1] - y
            wa, wb, wc = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
            area = wa + wb + wc
            u = (wa * corners[i, 2] + wb * corners[j, 2] + wc * corners[k, 2]) / area
            v = (wa * corners[i, 3] + wb * corners[j, 3] + wc * corners[k, 3]) / area
            lit = (wa * corners[i, 4] + wb * corners[j, 4] + wc * corners[k, 4]) / area
            column = min(max(int(u + 0.5), 0), texture.shape[1] - 1)
            row = min(max(int(v + 0.5), 0), texture.shape[0] - 1)
            for channel in range(3):
                canvas[y, x, channel] = min(texture[row, column, channel] * lit, 255.0)
