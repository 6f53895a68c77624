"""Learn the compact face shape from heads rendered as seen from all around."""

import cv2
import numpy as np
from sklearn.decomposition import PCA

from headwise.arrays import Array
from headwise.depth.shape import ORIGIN_MM, FaceShape
from headwise.geometry.camera import Camera
from headwise.research.synthesis.heads import Mesh
from headwise.research.synthesis.people import People
from headwise.research.synthesis.raster import rasterise

_AZIMUTHS, _ELEVATIONS = np.arange(-80, 81), np.arange(-48, 56)  # degrees; positive is down
_FAR_MM = 1e4


def _directions() -> Array:
    across, down = np.meshgrid(np.radians(_AZIMUTHS), np.radians(_ELEVATIONS))
    return np.dstack((np.sin(across) * np.cos(down), np.sin(down), -np.cos(across) * np.cos(down)))


def radial_map(head: Mesh) -> Array:
    """The distance from the origin to the outermost surface, for each degree of direction."""
    x, y, z = (head.vertices.astype(float) - ORIGIN_MM).T
    distance = np.sqrt(x * x + y * y + z * z)
    azimuth, elevation = np.degrees((np.arctan2(x, -z), np.arcsin(y / distance)))
    unrolled = (
        np.column_stack((azimuth, elevation, np.ones_like(x))) * (_FAR_MM - distance)[:, None]
    )
    in_front = head.triangles[(abs(azimuth) < 110)[head.triangles].all(1)]
    camera = Camera(1, 1, -_AZIMUTHS[0], -_ELEVATIONS[0], len(_AZIMUTHS), len(_ELEVATIONS))
    depth, seen = rasterise(unrolled, in_front, camera)
    radial = np.where(seen >= 0, _FAR_MM - depth, 0).astype(np.float32)
    # Rays between eyeball and lid, or through parted lips, find no skin.
    closed = cv2.morphologyEx(radial, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    return cv2.GaussianBlur(np.where(closed - radial > 6, closed, radial), (0, 0), 0.8)


def learn_shape(
    people: People, heads: int = 2500, points: int = 1000, modes: int = 28
) -> FaceShape:
    rng = np.random.default_rng(0)
    neutral = np.array([radial_map(people.head(rng, expression=False)) for _ in range(heads)])
    neutral = np.concatenate((neutral, neutral[:, :, ::-1]))
    average = people.ict.average()
    moved = np.array([radial_map(people.ict.expressive(average, rng)) for _ in range(heads // 5)])
    expression = np.mean(np.minimum((moved - radial_map(average)) ** 2, 15**2), axis=0)
    expression = (expression + expression[:, ::-1]) / 2

    directions, mean = _directions(), neutral.mean(0)
    down, across = np.gradient(directions * mean[..., None], axis=(0, 1))
    normals = np.cross(down, across)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)

    # Points are densest round the nose and eyes, and absent from the ears, hair and neck.
    azimuth, elevation = np.meshgrid(_AZIMUTHS, _ELEVATIONS)
    density = 1 + 3 * np.exp(-((azimuth / 22) ** 2) - ((elevation + 2) / 24) ** 2)
    density *= (azimuth / 78) ** 4 + ((elevation - 3) / 51) ** 4 < 1
    density *= np.sum(normals * directions, axis=2) > 0.4
    chosen = np.sort(rng.choice(density.size, points, False, density.ravel() / density.sum()))

    samples = neutral.reshape(len(neutral), -1)[:, chosen]
    pca = PCA(modes, random_state=0).fit(samples)
    unexplained = np.var(samples - pca.inverse_transform(pca.transform(samples)), axis=0)
    _, y, z = (directions * mean[..., None] + ORIGIN_MM).reshape(-1, 3)[chosen].T
    hair = 2.5 * np.clip((0.7 * np.maximum(z - 20, 0) - y - 25) / 30, 0, 1)  # forehead and temples
    parts = (
        directions.reshape(-1, 3)[chosen],
        pca.mean_,
        pca.components_.T * np.sqrt(pca.explained_variance_),
        normals.reshape(-1, 3)[chosen],
        np.sqrt(unexplained + 1.5 * expression.ravel()[chosen] + hair**2),
    )
    return FaceShape(*(np.ascontiguousarray(part, np.float32) for part in parts))
