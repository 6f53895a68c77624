"""Tiny pictures that tell one scene, or one face, from another."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.crop import Region, sketch, to_grey
from headwise.geometry.regions import anywhere

_CUT_CORRELATION = 0.55
_STIRRING = 0.05  # of the range of greys, as the detector sees in dim pictures too
_PORTRAIT_SIZE = 12
# Of one minus the correlation. Two strangers in one studio and pose very seldom differ by under
# 0.05.
_LEAST_JUMP, _JUMP_OVER_USUAL, _MOST_USUAL = 0.03, 3.0, 0.2


class Scene(NamedTuple):
    picture: Array | None
    depth: Array | None

    @classmethod
    def of(cls, frame: Frame) -> Scene:
        return cls(_thumbnail(frame.image), _thumbnail(frame.depth_mm))

    def continues(self, earlier: Scene) -> bool:
        """No cut lies between them. Either part is proof enough, since the lights may go out."""
        return _alike(self.picture, earlier.picture) or _alike(self.depth, earlier.depth)


class Backdrop:
    """Each part of a picture as it was when last searched: what has not changed is still clutter.

    Depth always counts as changed, since its noise is as large as a far head.
    """

    def __init__(self) -> None:
        self._searched: Array | None = None

    def forget(self) -> None:
        self._searched = None

    def stirred(self, frame: Frame) -> bool:
        changed = self._compared(frame)[1]
        return changed is None or bool(changed.any())

    def searching(self, frame: Frame) -> Callable[[Region], bool]:
        """Takes note of a search, and gives the test of which regions it need examine."""
        seen, changed = self._compared(frame)
        if seen is None or changed is None or self._searched is None:
            self._searched = seen
            return anywhere
        self._searched = np.where(changed, seen, self._searched)
        across, down = np.divide(changed.shape[::-1], frame.size).tolist()

        def has_changed(region: Region) -> bool:
            x, y, side, _ = region.box()
            rows = slice(max(int(y * down), 0), max(math.ceil((y + side) * down), 1))
            columns = slice(max(int(x * across), 0), max(math.ceil((x + side) * across), 1))
            return bool(changed[rows, columns].any())

        return has_changed

    def _compared(self, frame: Frame) -> tuple[Array | None, Array | None]:
        seen = _thumbnail(frame.image, 4) if frame.depth_mm is None else None
        if seen is None or self._searched is None:
            return seen, None
        darkest, lightest, _, _ = cv2.minMaxLoc(seen)
        return seen, cv2.absdiff(seen, self._searched) > _STIRRING * (lightest - darkest)


def _thumbnail(pixels: Array | None, zoom: int = 1) -> Array | None:
    if pixels is None:
        return None
    sparse = cv2.resize(pixels, (32 * zoom, 24 * zoom), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(to_grey(sparse), (16 * zoom, 12 * zoom), interpolation=cv2.INTER_AREA)


class Portrait(NamedTuple):
    """A head as it was last read."""

    pixels: Array
    region: Region
    usual_change: float = 0.015  # from one reading to the next
    jump: float = 0.0  # how far its last change went beyond what that allows

    @classmethod
    def of(cls, picture: Array, region: Region) -> Portrait:
        return cls(_unit(sketch(picture, Region(*region[:3]), _PORTRAIT_SIZE)), region)

    def rescaled(self, region: Region) -> Portrait:
        """In a picture of another size, where any change may be usual."""
        return Portrait(self.pixels, region, _MOST_USUAL)

    def followed(self, picture: Array, region: Region) -> Portrait:
        new, usual = Portrait.of(picture, region), self.usual_change
        change, most = self._change(new), _LEAST_JUMP + _JUMP_OVER_USUAL * usual
        if change > most:  # it may be the crop that moved
            change = min(change, self._change(Portrait.of(picture, self.region)))
        usual += 0.3 * (min(change, _MOST_USUAL) - usual)
        return Portrait(new.pixels, region, usual, change - most)

    def _change(self, other: Portrait) -> float:
        return 1 - float(self.pixels @ other.pixels)


def _unit(picture: Array) -> Array:
    """The product of two is their correlation, which a change of exposure leaves alone."""
    mean, deviation = (part.item() for part in cv2.meanStdDev(picture))
    return (picture.ravel() - mean) / (deviation * math.sqrt(picture.size) + 1e-6)


def _alike(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.dtype != b.dtype:
        return False
    return (
        cv2.norm(a, b, cv2.NORM_L1) < 12 * a.size or float(_unit(a) @ _unit(b)) > _CUT_CORRELATION
    )
