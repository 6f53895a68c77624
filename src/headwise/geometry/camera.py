"""A pinhole camera with OpenCV's lens distortion, and its place on a rig."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading
from headwise.geometry.calibration import read_calibration, write_calibration
from headwise.geometry.crop import Stretch
from headwise.geometry.rotations import towards

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
_MOST_OFF_CENTRE = 0.08  # of a side; 640x480 taken for 800x600 is off by 0.1
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)


class Sight(NamedTuple):
    """How a camera sees the neighbourhood of one pixel."""

    rotation: Array  # line-of-sight axes to camera axes; the last column is the ray
    focal_px: float  # pixels a radian
    stretch: Stretch  # how a round thing is drawn out there; of determinant one


@dataclass(frozen=True)
class Camera:
    """A calibrated camera. On a rig, `p_camera = rotation @ p_rig + translation_mm`.

    Args:
        fx: the horizontal focal length, in pixels.
        fy: the vertical focal length, in pixels.
        cx: the column of the optical axis; whole numbers are pixel centres.
        cy: its row.
        width: of the calibrated pictures. With a size, the camera is scaled to resized ones.
        height: of the calibrated pictures.
        distortion: 4, 5, 8, 12 or 14 coefficients in OpenCV's order, or none.
        rotation: from the rig's axes to this camera's, row by row.
        translation_mm: the rig's origin in this camera's axes.

    Raises:
        InputError: the numbers describe no camera.

    Example:
        >>> Camera(600, 600, 319.5, 239.5, 640, 480).for_size(1280, 960).fx
        1200.0
    """

    fx: float
    fy: float
    cx: float
    cy: float
    width: int | None = None
    height: int | None = None
    distortion: tuple[float, ...] = ()
    rotation: tuple[float, ...] = _IDENTITY
    translation_mm: tuple[float, ...] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        lengths = {"distortion": (0, 4, 5, 8, 12, 14), "rotation": (9,), "translation_mm": (3,)}
        for name, allowed in lengths.items():
            values = np.asarray(getattr(self, name), float).ravel()
            if len(values) not in allowed or not np.isfinite(values).all():
                counts = " or ".join(map(str, allowed))
                raise InputError(f"camera {name} needs {counts} finite numbers, got {values}")
            object.__setattr__(self, name, tuple(values.tolist()))
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        if not (0 < self.fx < 1e7 and 0 < self.fy < 1e7 and math.isfinite(self.cx + self.cy)):
            raise InputError(
                "a camera needs positive focal lengths and a finite centre, got "
                f"fx={self.fx}, fy={self.fy}, cx={self.cx}, cy={self.cy}"
            )
        size = (self.width, self.height)
        if size != (None, None) and not all(side is not None and side > 0 for side in size):
            raise InputError(f"a camera's width and height must both be positive, got {size}")
        turn = np.reshape(self.rotation, (3, 3))
        if abs(turn).max() > 2 or abs(turn @ turn.T - np.eye(3)).max() > 1e-2:
            raise InputError("the camera's rotation is not a rotation matrix")

    @classmethod
    def from_fov(cls, fov_deg: float, width: int, height: int) -> Camera:
        """A camera with square pixels, a central axis and no distortion.

        Args:
            fov_deg: the horizontal field of view, in degrees.
            width: the picture's, in pixels.
            height: the picture's, in pixels.

        Returns:
            The camera.

        Raises:
            InputError: the field of view is not between 0 and 180 degrees.
        """
        if not 0 < fov_deg < 180:
            raise InputError(f"a field of view lies between 0 and 180 degrees, got {fov_deg}")
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Camera:
        """Read a calibration file.

        Args:
            path: our JSON; YAML, XML or JSON from OpenCV, ROS or Kalibr; or Biwi's `.cal`.

        Returns:
            The camera.

        Raises:
            InputError: the file cannot be read, is of a fisheye or of several cameras, or has a
                key that may describe the lens and is not understood.
        """
        with reading(path, "a camera calibration"):
            return cls(**read_calibration(Path(path)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write JSON that `load` reads.

        Args:
            path: a name that ends in `.json`.
        """
        write_calibration(Path(path), {k: getattr(self, k) for k in self.__dataclass_fields__})

    @cached_property
    def matrix(self) -> Array:
        """The 3x3 matrix of intrinsics, as OpenCV takes it."""
        return np.array(((self.fx, 0, self.cx), (0, self.fy, self.cy), (0, 0, 1.0)))

    def for_size(self, width: int, height: int) -> Camera:
        """This camera for a picture that was scaled from the calibrated size.

        Args:
            width: the picture's, in pixels.
            height: the picture's, in pixels.

        Returns:
            The scaled camera. One without a size of its own is taken to be for this size.

        Raises:
            InputError: the picture has another shape, or the camera has no size and its centre
                is far from the picture's middle.
        """
        if self.width is None or self.height is None:
            if max(abs(self.cx / width - 0.5), abs(self.cy / height - 0.5)) > _MOST_OFF_CENTRE:
                raise InputError(
                    f"the camera's centre ({self.cx:g}, {self.cy:g}) is far from the middle of "
                    f"this {width}x{height} picture: give the calibrated width and height too"
                )
            return self
        return self.scaled((self.width, self.height), (width, height))

    def scaled(self, old: tuple[int, int], new: tuple[int, int]) -> Camera:
        """This camera for resized pictures.

        Args:
            old: the (width, height) that it is for.
            new: the (width, height) after resizing.

        Returns:
            The camera for `new`.

        Raises:
            InputError: the two sizes differ in shape.
        """
        if old == new:
            return self
        sx, sy = new[0] / old[0], new[1] / old[1]
        if abs(sx / sy - 1) > 0.011:
            raise InputError(
                f"the camera is calibrated for {old[0]}x{old[1]}, "
                f"which does not scale to {new[0]}x{new[1]}"
            )
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return replace(
            self, fx=self.fx * sx, fy=self.fy * sy, cx=cx, cy=cy, width=new[0], height=new[1]
        )

    def project(self, points_mm: Array) -> Array:
        """Where points are seen.

        Args:
            points_mm: shape (n, 3), in this camera's axes.

        Returns:
            Pixels, shape (n, 2).
        """
        if any(self.distortion) and len(points_mm):
            zero, lens = np.zeros(3), np.array(self.distortion)
            points = np.ascontiguousarray(points_mm, float)
            return cv2.projectPoints(points, zero, zero, self.matrix, lens)[0].reshape(-1, 2)
        return points_mm[:, :2] / points_mm[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: Array) -> Array:
        """The inverse of `project`.

        Args:
            pixels: shape (n, 2).

        Returns:
            The points at z = 1 that are seen there, shape (n, 3).
        """
        rays = np.ones((len(pixels), 3))
        if any(self.distortion) and len(pixels):
            rays[:, :2] = _undistort(pixels, self.matrix, np.array(self.distortion))
        else:
            rays[:, 0] = (pixels[:, 0] - self.cx) / self.fx
            rays[:, 1] = (pixels[:, 1] - self.cy) / self.fy
        return rays

    def sight(self, x: float, y: float) -> Sight:
        """How this camera sees the neighbourhood of a pixel.

        Args:
            x: the pixel's column.
            y: its row.

        Returns:
            The line of sight through it, and the local stretch and focal length.
        """
        rotation = towards(self.rays(np.array(((x, y),)))[0])
        step = 1e-4
        nearby = rotation.T * ((step,), (step,), (0.0,)) + rotation[:, 2]
        (ax, ay), (bx, by), (x0, y0) = self.project(nearby).tolist()
        a, b, c, d = ax - x0, bx - x0, ay - y0, by - y0
        scale = math.sqrt(abs(a * d - b * c))
        return Sight(rotation, scale / step, (a / scale, b / scale, c / scale, d / scale))

    def relative_to(self, other: Camera) -> tuple[Array, Array]:
        """The rigid motion between two cameras of one rig.

        Args:
            other: the second camera.

        Returns:
            The rotation, and the translation in millimetres, from this camera's axes to its.
        """
        turn = np.reshape(other.rotation, (3, 3)) @ np.reshape(self.rotation, (3, 3)).T
        return turn, np.array(other.translation_mm) - turn @ self.translation_mm


def _undistort(pixels: Array, matrix: Array, lens: Array) -> Array:
    points = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
    # The default of five iterations is pixels short in the corners of a wide lens. OpenCV 5 folds
    # the variant that takes a criterion into undistortPoints.
    undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    eye = np.eye(3)
    return undistort(points, matrix, lens, R=eye, P=eye, criteria=_UNDISTORT_UNTIL).reshape(-1, 2)
