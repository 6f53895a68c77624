"""The eight ways in which a stored picture may have to be turned and mirrored."""

from typing import NamedTuple

import cv2

from headwise.arrays import Array


class Orientation(NamedTuple):
    """Rows and columns are swapped first."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def from_exif(cls, tag: int) -> Orientation:
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    def apply(self, pixels: Array) -> Array:
        if self.swap:
            pixels = cv2.transpose(pixels)
        if self.mirror_x or self.mirror_y:
            pixels = cv2.flip(pixels, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return pixels
