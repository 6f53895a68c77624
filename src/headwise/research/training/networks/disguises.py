"""Masks, hats and grimaces, drawn on a grey crop of a face whose pose is known."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM


def _both_sides(*points: tuple[float, float, float]) -> Array:
    return np.array([(side * x, y, z) for x, y, z in points for side in (-1, 1)], float)


# Outlines, in millimetres from the eyes.
_MASK = _both_sides((10, 17, -22), (8, 48, -36), (62, 30, 30), (56, 85, 45), (20, 116, 2))
_HAT = _both_sides(
    (45, -28, -42), (88, -22, 40), (70, -15, 150), (75, -85, 60), (35, -95, 0), (30, -125, 70)
)
_HELMET = np.array(
    [
        (
            108 * np.cos(around) * np.cos(up),
            -22 - 125 * np.sin(up),
            68 + 128 * np.sin(around) * np.cos(up),
        )
        for around in np.linspace(0, 2 * np.pi, 14, endpoint=False)
        for up in (0.0, 0.45, 0.85, 1.25)
    ]
    + [(-45, -25, -88), (45, -25, -88)]
)
# What moves in a grimace: its place, how far around it moves too, and the range of its outward
# and downward movement.
_MUSCLES = (
    ((30, -22, -14), 15, (-3, 2), (-10, 5)),  # brows
    ((32, -3, -12), 6, (0, 0), (-3, 4)),  # eyelids
    ((10, 48, -24), 13, (-1, 2), (-4, 2)),  # nostrils and upper lip
    ((26, 70, -8), 15, (-8, 9), (-8, 7)),  # corners of the mouth
    ((56, 62, 20), 20, (-4, 7), (-3, 2)),  # cheeks
    ((16, 106, -4), 24, (-2, 1), (-4, 13)),  # chin
)
_PLACES = _both_sides(*(muscle[0] for muscle in _MUSCLES))
_REACH = np.repeat([muscle[1] for muscle in _MUSCLES], 2)[:, None]
_RANGES = np.array([muscle[2:] for muscle in _MUSCLES], float)
_OUTWARD = np.tile(((-1, 1), (1, 1)), (len(_MUSCLES), 1))
_AROUND = np.linspace(0, 2 * np.pi, 10, endpoint=False)


class PosedCrop:
    """Where the face lies in a square crop: its centre in pixels, its side, and its rotation."""

    def __init__(self, x: float, y: float, side: float, rotation: Array) -> None:
        self._px_per_mm = side / REGION_SIDE_MM
        self._axes = rotation[:2].T * self._px_per_mm
        self._eyes = np.array((x, y)) - CENTRE_FROM_EYES_MM @ self._axes

    @classmethod
    def within(cls, seen: Region, size: int, face: Region, rotation: Array) -> PosedCrop:
        """For the crop of `seen`, `size` pixels across."""
        x, y = (size * (t + 0.5) - 0.5 for t in seen.from_picture(face.x, face.y))
        return cls(x, y, size * face.side / seen.side, rotations.about(2, -seen.angle) @ rotation)

    def mask(self, picture: Array, rng: np.random.Generator) -> Array:
        lowered = np.array((0, rng.normal(0, 5), 0))
        return self._wear(picture, _MASK + lowered, rng)

    def hat(self, picture: Array, rng: np.random.Generator) -> Array:
        lowered = np.array((0, rng.normal(-3, 8), 0))
        return self._wear(picture, _HAT + lowered, rng)

    def helmet(self, picture: Array, rng: np.random.Generator) -> Array:
        return self._wear(picture, _HELMET * rng.uniform(0.98, 1.18), rng)

    def grimace(self, picture: Array, rng: np.random.Generator) -> Array:
        shares = rng.beta(0.6, 0.6, (len(_MUSCLES), 2))
        moves = _RANGES[..., 0] + shares * (_RANGES[..., 1] - _RANGES[..., 0])
        moves = np.repeat(moves * (rng.random((len(_MUSCLES), 1)) < 0.65), 2, 0) * _OUTWARD
        moves[6:8, 0] += rng.normal(0, 3)  # the mouth pulled to one side
        shifts = (moves @ self._axes[:2]).astype(np.float32)
        places = _PLACES @ self._axes + self._eyes + shifts / 2
        steps = np.arange(len(picture), dtype=np.float32)
        offsets = (steps - places.T[..., None]) / (_REACH * self._px_per_mm)
        across, down = np.exp(-0.5 * offsets.astype(np.float32) ** 2)
        from_x = steps - (down * shifts[:, :1]).T @ across
        from_y = steps[:, None] - (down * shifts[:, 1:]).T @ across
        picture = cv2.remap(picture, from_x, from_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        if (gape := 1.8 * moves[-1, 1]) > 6 and rng.random() < 0.75:
            self._open_mouth(picture, 22 + moves[7, 0], gape, rng)
        return picture

    def _open_mouth(
        self, picture: Array, half_width: float, gape: float, rng: np.random.Generator
    ) -> None:
        level = float(picture[::8, ::8].mean())
        teeth = rng.uniform(0, 7)
        for top, height, shade in (
            (67, gape, level * rng.uniform(0.05, 0.6)),
            (67, teeth * (teeth > 3), level * rng.uniform(1.0, 1.6)),
        ):
            if height:
                x = half_width * np.cos(_AROUND)
                y = top + height / 2 * (1 + np.sin(_AROUND))
                self._fill(picture, np.column_stack((x, y, x**2 / 40 - 20)), shade)

    def _wear(self, picture: Array, outline_mm: Array, rng: np.random.Generator) -> Array:
        cover = np.zeros_like(picture)
        self._fill(cover, outline_mm + rng.normal(0, 4, outline_mm.shape), 255)
        shade = rng.uniform(150, 250) if rng.random() < 0.65 else rng.uniform(10, 150)
        folds = rng.normal(shade, 0.09 * shade + 3, (rng.integers(3, 14), 4)).clip(0, 255)
        cloth = cv2.resize(folds.astype(np.uint8), picture.shape)
        alpha = cover.astype(np.float32) / 255
        return cv2.blendLinear(cloth, picture, alpha, 1 - alpha)

    def _fill(self, picture: Array, points_mm: Array, shade: float) -> None:
        sixteenths = np.rint(16 * (points_mm @ self._axes + self._eyes)).astype(np.int32)
        cv2.fillConvexPoly(picture, cv2.convexHull(sixteenths), (shade,), cv2.LINE_AA, 4)
