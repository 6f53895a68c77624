"""Tiny pictures that tell one scene, or one face, from another."""

import math
from typing import NamedTuple

import cv2

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.crop import Region, crop, to_grey

_CUT_CORRELATION = 0.55
# Of one minus the correlation. Two strangers in one studio and pose very seldom differ by under
# 0.05, and one in ten by under 0.15.
_LEAST_JUMP, _MOST_CHANGE, _JUMP_OVER_USUAL = 0.03, 0.15, 3.0


class Scene(NamedTuple):
    picture: Array | None
    depth: Array | None

    @classmethod
    def of(cls, frame: Frame) -> Scene:
        return cls(_thumbnail(frame.image), _thumbnail(frame.depth_mm))

    def continues(self, earlier: Scene) -> bool:
        """No cut lies between them. Either part is proof enough, since the lights may go out."""
        return _alike(self.picture, earlier.picture) or _alike(self.depth, earlier.depth)


def _thumbnail(pixels: Array | None) -> Array | None:
    if pixels is None:
        return None
    sparse = cv2.resize(pixels, (32, 24), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(to_grey(sparse), (16, 12), interpolation=cv2.INTER_AREA)


class Portrait(NamedTuple):
    pixels: Array
    usual_change: float = 0.015  # from frame to frame

    @classmethod
    def of(cls, picture: Array, region: Region) -> Portrait:
        return cls(crop(picture, Region(*region[:3]), 12))

    def followed(self, picture: Array, region: Region) -> Portrait | None:
        """In the next frame; None if it changed more than this face does, as a stranger's would."""
        pixels, usual = Portrait.of(picture, region).pixels, self.usual_change
        change = 1 - _correlation(self.pixels, pixels)
        if change > min(_LEAST_JUMP + _JUMP_OVER_USUAL * usual, _MOST_CHANGE):
            return None
        return Portrait(pixels, usual + 0.3 * (change - usual))


def _correlation(a: Array, b: Array) -> float:
    """From -1 to 1. A change of exposure leaves it alone."""
    first, second = (picture.ravel() - picture.mean() for picture in (a, b))
    return float(first @ second) / (math.sqrt(float(first @ first) * float(second @ second)) + 1e-6)


def _alike(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.dtype != b.dtype:
        return False
    return cv2.norm(a, b, cv2.NORM_L1) < 12 * a.size or _correlation(a, b) > _CUT_CORRELATION
