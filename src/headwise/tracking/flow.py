"""A head's small movement since it was last read, from optical flow: far cheaper than a reading.

One Lucas-Kanade step fits the motion of a ball on a neck to the change in a sketch of the face.
Its limits were chosen on videos of the training avatars, with Biwi and real clips in view.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.estimation.pipeline import Sighting, sighting_of
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.crop import Region, sketch
from headwise.head import with_pose
from headwise.stages import Face, Pose

LONGEST_STEP_S = 0.11  # between frames
_LONGEST_S = 0.18  # after a reading
_FLOWED_SHARE, _MOST_BLENDED_RAD = 0.15, math.radians(4.0)
_SIZE = 40
_MOST_UNEXPLAINED = 0.08  # of the sketch's variance
_MOST_SHIFT, _MOST_TWIST_RAD, _MOST_TURN_RAD = 0.04, math.radians(4.0), math.radians(1.6)
_RADIUS, _NECK = 0.45, 0.4  # of the ball, and the pivot behind its centre, in sides of the region
# Parallax alone tells a turn from a shift only roughly, so the fit prefers small motions.
_DAMPING = np.diag(np.array((300, 300, 50, 40, 40, 18, 0, 0), np.float32))


def _motions() -> tuple[Array, ...]:
    """Each pixel's weight; and how it moves, across and down, for a unit of each motion.

    The motions are a shift right and down, a zoom, and a turn about each axis.
    """
    steps = (np.arange(_SIZE) + 0.5) / _SIZE - 0.5
    u, v = (grid.ravel() for grid in np.meshgrid(steps, steps))
    z = -np.sqrt(np.maximum(_RADIUS**2 - u**2 - (0.8 * v) ** 2, 0)) - _NECK
    one, none = np.ones_like(u), np.zeros_like(u)
    across, down = np.array(((one, none, u, none, z, -v), (none, one, v, -z, none, u)))
    # The rim may show the background, and the jaw moves by itself.
    weight = np.clip((0.4 - np.hypot(u, 0.85 * v)) / 0.1, 0, 1) * np.clip((0.3 - v) / 0.2, 0.15, 1)
    return tuple((weight * part).astype(np.float32) for part in (1, _SIZE * across, _SIZE * down))


_WEIGHT, _ACROSS, _DOWN = _motions()


class Moved(NamedTuple):
    sighting: Sighting
    enough: bool  # else the reading is too old, or the head has turned too far from it


class Flow:
    """From one reading of a face."""

    def __init__(self, picture: Array, read: Sighting, time_s: float) -> None:
        self._read, self._time_s = read, time_s
        pixels = sketch(picture, read.region, _SIZE).astype(np.float32)
        mean, deviation = (part.item() for part in cv2.meanStdDev(pixels))
        unit = 1 / (deviation + 1)
        self._pixels, self._weight = pixels.ravel(), unit * _WEIGHT
        across = cv2.Sobel(pixels, -1, 1, 0, ksize=1, scale=-unit / 2).ravel()
        down = cv2.Sobel(pixels, -1, 0, 1, ksize=1, scale=-unit / 2).ravel()
        contrast = (self._pixels - mean) * self._weight
        # What each motion, and then more contrast and more light, does to the sketch.
        self._effects = np.concatenate((across * _ACROSS + down * _DOWN, (contrast, _WEIGHT)))
        self._inverse = cv2.invert(self._effects @ self._effects.T + _DAMPING)[1]
        self._most_unexplained = _MOST_UNEXPLAINED * float(contrast @ contrast)

    def moved(self, frame: Frame, expected: Region, time_s: float) -> Moved | None:
        """None where the face is not near `expected`, or has changed as no ball does."""
        head, was, sure, _ = self._read
        # One step is exact only for a small motion, so it starts from where the face should be.
        across, down = was.from_picture(expected.x, expected.y)
        start = across, down, expected.side / was.side - 1, 0, 0, expected.angle - was.angle, 0, 0
        change = (sketch(frame.pixels, expected, _SIZE).ravel() - self._pixels) * self._weight
        change += np.array(start, np.float32) @ self._effects
        pulls = self._effects @ change
        motion = self._inverse @ pulls
        u, v, zoom, nod, turn, twist, contrast, _ = motion.tolist()
        u, v = u - _NECK * turn, v + _NECK * nod
        if not (
            change @ change - motion @ pulls < self._most_unexplained
            and abs(contrast) < 0.3  # a blank is this face with no contrast
            and math.hypot(u - across, v - down) < _MOST_SHIFT
        ):
            return None
        region = Region(*was.to_picture(u, v), was.side * (1 + zoom), was.angle + twist)
        cos, sin = math.cos(was.angle), math.sin(was.angle)
        step = rotations.from_rotvec((cos * nod - sin * turn, sin * nod + cos * turn, twist))
        left, top, width, height = head.box
        box = left + region.x - was.x, top + region.y - was.y, width, height
        pose = Pose(step @ head.line_of_sight_matrix, box, head.sigma_deg)
        turned = math.hypot(nod / _MOST_TURN_RAD, turn / _MOST_TURN_RAD, twist / _MOST_TWIST_RAD)
        enough = turned < 1 and time_s - self._time_s <= _LONGEST_S
        return Moved(sighting_of(frame, Face(region, head.confidence, sure), pose), enough)


def blended(read: Sighting, moved: Moved) -> Sighting:
    """A new reading with a share of where flow had got to, which softens the step between them."""
    rotation = read.head.line_of_sight_matrix
    back = rotations.to_rotvec(moved.sighting.head.line_of_sight_matrix @ rotation.T)
    if math.hypot(*back.tolist()) > _MOST_BLENDED_RAD:
        return read
    rotation = rotations.from_rotvec((_FLOWED_SHARE * back).tolist()) @ rotation
    return read._replace(head=with_pose(read.head, rotation))
