"""Tiny pictures that tell one scene, or one face, from another."""

import math
from typing import NamedTuple

import cv2

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.crop import Region, crop, to_grey

_CUT_CORRELATION, _CHANGE_CORRELATION = 0.55, 0.85


class Scene(NamedTuple):
    picture: Array | None
    depth: Array | None

    @classmethod
    def of(cls, frame: Frame) -> "Scene":
        return cls(_thumbnail(frame.image), _thumbnail(frame.depth_mm))

    def continues(self, earlier: "Scene") -> bool:
        """No cut lies between them. Either part is proof enough, since the lights may go out."""
        return _alike(self.picture, earlier.picture) or _alike(self.depth, earlier.depth)


def _thumbnail(pixels: Array | None) -> Array | None:
    if pixels is None:
        return None
    sparse = cv2.resize(pixels, (32, 24), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(to_grey(sparse), (16, 12), interpolation=cv2.INTER_AREA)


def portrait(pixels: Array, region: Region) -> Array:
    return crop(pixels, Region(*region[:3]), 12)


def unchanged(before: Array, after: Array) -> bool:
    """Whether two portraits differ no more than one face does from frame to frame."""
    return _correlation(before, after) > _CHANGE_CORRELATION


def _correlation(a: Array, b: Array) -> float:
    """From -1 to 1. A change of exposure leaves it alone."""
    first, second = (picture.ravel() - picture.mean() for picture in (a, b))
    return float(first @ second) / (math.sqrt(float(first @ first) * float(second @ second)) + 1e-6)


def _alike(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.dtype != b.dtype:
        return False
    return cv2.norm(a, b, cv2.NORM_L1) < 12 * a.size or _correlation(a, b) > _CUT_CORRELATION
