"""Changes to a grey picture that leave its labels alone."""

import math

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry.crop import Region, Stretch

_LEVELS = np.arange(256, dtype=np.float32) / 255
_NOISE = np.random.default_rng(0).standard_normal((512, 512)).astype(np.float32)


def window(picture: Array, size: int, rng: np.random.Generator) -> Array:
    top, left = (int(rng.random() * (side - size + 1)) for side in picture.shape)
    return picture[top : top + size, left : left + size]


def noise(size: int, rng: np.random.Generator) -> Array:
    """Unit Gaussian noise, cut from a stored sheet because drawing it is slow."""
    return window(_NOISE, size, rng)


def cover(picture: Array, texture: Array, rng: np.random.Generator) -> Array:
    """Hide an ellipse, as a hand, a microphone or a mask would."""
    size = len(picture)
    x, y, long, short, angle = rng.random(5).tolist()
    mask = np.zeros_like(picture)
    axes = (size * (0.2 + 0.6 * long), size * (0.1 + 0.35 * short))
    cv2.ellipse(mask, ((x * size, y * size), axes, 180 * angle), (1,), -1)
    return cv2.copyTo(texture, mask, picture.copy())


def cut_edge(picture: Array, rng: np.random.Generator) -> Array:
    """End the picture along a slanted line, so that real edges say nothing about roll."""
    size = len(picture)
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.3)
    normal, along = np.array(((np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))))
    start = size / 2 + normal * size * rng.uniform(0.28, 0.5)
    corners = start + np.array((along, along + normal, normal - along, -along)) * size
    return cv2.fillConvexPoly(picture.copy(), corners.astype(np.int32), (int(rng.integers(256)),))


def perspective(rng: np.random.Generator) -> Stretch:
    """Makes a crop look drawn out, as a face is near the edge of a wide lens."""
    along = math.sqrt(math.cos(rng.uniform(0.2, 0.72)))
    direction = rng.normal(0, 0.7)  # most pictures are wider than tall
    cos, sin = math.cos(direction), math.sin(direction)
    across, shear = 1 / along, (along - 1 / along) * cos * sin
    return along * cos**2 + across * sin**2, shear, shear, along * sin**2 + across * cos**2


def frame_around(face: Region, rng: np.random.Generator) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of a frame that cuts a face off at one edge, or at several."""
    reach = np.full(4, 10.0)
    if (kind := rng.random()) < 0.25:  # a close-up
        reach = rng.uniform(0.26, 0.5) * rng.permutation((1, rng.uniform(1, 1.8)))[[0, 1, 0, 1]]
        reach *= rng.uniform(0.8, 1.2, 4)
    else:
        edge = rng.choice(4, p=(0.3, 0.12, 0.3, 0.28))
        reach[edge] = rng.uniform(0.02, 0.36)
        if kind < 0.35:  # a corner
            reach[(edge + 1) % 4] = rng.uniform(0.18, 0.4)
    left, top, right, bottom = (reach * face.side).tolist()
    return face.x - left, face.y - top, face.x + right, face.y + bottom


def cut_off(picture: Array, face: Region, rng: np.random.Generator) -> tuple[Array, int, int]:
    """The part of a picture within `frame_around` a face, and that part's left and top."""
    left, top, right, bottom = (max(round(edge), 0) for edge in frame_around(face, rng))
    left, top = min(left, picture.shape[1] - 1), min(top, picture.shape[0] - 1)
    return picture[top : bottom + 1, left : right + 1], left, top


def coarsen(picture: Array, pixels: int, rng: np.random.Generator) -> Array:
    """As if only `pixels` across had been recorded."""
    small = cv2.resize(picture, (pixels, pixels), interpolation=cv2.INTER_AREA)
    small = cv2.addWeighted(small, 1, noise(pixels, rng), 4 * rng.random(), 0, dtype=cv2.CV_8U)
    return cv2.resize(small, picture.shape)


def smear(picture: Array, rng: np.random.Generator) -> Array:
    """Defocus, or motion along one axis."""
    across, down = rng.uniform(0.2, 1.7, 2).tolist()
    return cv2.GaussianBlur(picture, (0, 0), sigmaX=across, sigmaY=down)


def sharpen(picture: Array, rng: np.random.Generator) -> Array:
    """Large faces give crisper crops than the training pictures do."""
    amount = 1.5 * rng.random()
    return cv2.addWeighted(picture, 1 + amount, cv2.GaussianBlur(picture, (3, 3), 0), -amount, 0)


def relight(picture: Array, rng: np.random.Generator, least_gain: float = 0.4) -> Array:
    """Gamma, uneven light, exposure and sensor noise."""
    size = len(picture)
    gamma, uneven, gain, lift, grain = rng.random(5).tolist()
    gain = least_gain + (1.2 - least_gain) * gain**0.6
    lit: Array = cv2.LUT(picture, 255 * gain * _LEVELS ** (2 ** (1.6 * gamma - 0.8)))
    if uneven < 0.4:
        lit *= cv2.resize(rng.uniform(0.45, 1.25, (3, 3)).astype(np.float32), (size, size))
    offset = lift**2 * 200 * max(1 - gain, 0)
    return cv2.addWeighted(lit, 1, noise(size, rng), 9 * gain * grain**3, offset, dtype=cv2.CV_8U)
