"""Tiny pictures that tell one scene, or one face, from another."""

import math

import cv2

from headwise.arrays import Array
from headwise.geometry.crop import Region, crop, to_grey

_CUT_LIKENESS = 0.55


def thumbnail(pixels: Array) -> Array:
    sparse = cv2.resize(pixels, (32, 24), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(to_grey(sparse), (16, 12), interpolation=cv2.INTER_AREA)


def portrait(pixels: Array, region: Region) -> Array:
    return crop(pixels, region, 12)


def likeness(a: Array, b: Array) -> float:
    """Correlation, from -1 to 1, which a change of exposure leaves alone."""
    first, second = (picture.ravel() - picture.mean() for picture in (a, b))
    return float(first @ second) / (math.sqrt(float(first @ first) * float(second @ second)) + 1e-6)


def same_scene(a: Array, b: Array) -> bool:
    if a.dtype != b.dtype:
        return False
    return cv2.norm(a, b, cv2.NORM_L1) < 12 * a.size or likeness(a, b) > _CUT_LIKENESS
