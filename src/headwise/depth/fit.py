"""Robust point-to-plane fit of the face shape, identity included, to a depth map.

Model points are projected into the depth map, so there is no search for neighbours and the depth
needs no registration.
"""

from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.depth.shape import FaceShape
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement

COLD_TOLERANCES_MM = (15.0, 13.0, 10.0, 8.0, 6.5, 5.0, 4.5, 4.0, 4.0, 4.0, 4.0, 4.0)
WARM_TOLERANCES_MM = (13.0, 8.0, 5.5, 4.0, 4.0, 4.0, 4.0)
_REDUNDANCY = 4.0  # neighbouring points err together, so each counts for less
START_DEVIATION_RAD = 0.12
_START_DEVIATION = np.repeat((START_DEVIATION_RAD, 30.0), 3)  # and millimetres
_IN_FRONT, _BEHIND = np.float32(1.8), np.float32(0.6)
_LEAST_POINTS = 40
_SIZE_RANGE = (0.55, 1.5)  # of measured distance to that which an average head would have
_RIGID_ABOVE_MM = 12.0  # identity is held while the pose is this far off


class ShapeEvidence(NamedTuple):
    """Evidence on a person's mode weights, in information form."""

    information_matrix: Array
    information_vector: Array


class Fit(NamedTuple):
    placement: Placement
    covariance: Array  # of the rotation, in head axes, in square radians
    seen: float  # share of the visible face that the depth confirms
    contradicted: float  # share where the depth lies behind the face
    relief: float  # how much of the face's relief the depth has: 0 on a flat thing, about 1 on skin
    evidence: ShapeEvidence  # from this frame alone


class _Window:
    """The depth around a head, denoised, with NaN for holes."""

    def __init__(self, depth_mm: Array, camera: Camera, centre_mm: Array) -> None:
        x, y = camera.project(centre_mm[None])[0].tolist()
        reach = 190 * camera.fx / centre_mm[2]
        left, top = max(int(x - reach), 0), max(int(y - reach), 0)
        step = max(int(reach / 110), 1)  # finer than 1.7 mm a pixel adds time and nothing else
        patch = depth_mm[top : max(int(y + reach), 0) : step, left : max(int(x + reach), 0) : step]
        patch = patch.astype(np.float32) if patch.size else np.zeros((1, 1), np.float32)
        if reach > 60:
            patch = cv2.medianBlur(patch, 3)
        patch[patch <= 0] = np.nan
        self._patch, self._camera, self._corner, self._step = patch, camera, (left, top), step

    def at(self, points_mm: Array) -> Array:
        """Measured depth in the direction of each of (3, n) points."""
        pixels = ((self._camera.project(points_mm.T) - self._corner) / self._step).astype(
            np.float32
        )
        outside = (cv2.BORDER_CONSTANT, (np.nan,))
        return cv2.remap(self._patch, pixels[None], np.empty(0), cv2.INTER_LINEAR, None, *outside)[
            0
        ]


def fit_face(
    shape: FaceShape,
    depth_mm: Array,
    camera: Camera,
    start: Placement,
    known: ShapeEvidence | None = None,
) -> Fit | None:
    """Refine `start`, whose distance may be well off. None if there is too little depth."""
    if start.centre_mm[2] < 50:
        return None
    modes = shape.modes_mm.shape[1]
    information, vector = known or (np.zeros((modes, modes)), np.zeros(modes))
    prior = np.diag(np.concatenate((_START_DEVIATION**-2.0, np.ones(modes))))
    prior[6:, 6:] += information
    expected = np.linalg.solve(prior[6:, 6:], vector)
    weights = expected.copy()
    window = _Window(depth_mm, camera, start.centre_mm)
    placement = _at_measured_distance(shape, weights, window, start)
    if placement is None:
        return None
    rotation, position = placement
    # Sensor noise grows with the square of distance.
    variance = shape.spread_mm**2 + (1.5 + 0.8 * float(position[2] / 1000) ** 2) ** 2
    leeway = np.sqrt(variance / variance.min()) ** 0.5 * max(float(position[2]) / 1500, 1.0)
    offset = np.zeros(6 + modes)
    for tolerance in COLD_TOLERANCES_MM if known is None else WARM_TOLERANCES_MM:
        gap, residual, facing = _compare(shape, weights, window, Placement(rotation, position))
        misfit = (residual**2 + 0.1 * gap**2) / (tolerance * leeway) ** 2
        # Hair, glasses and hands lie in front of the skin, never behind it.
        doubt = misfit * np.where(gap < 0, _IN_FRONT, _BEHIND)
        trust = np.fmax(facing / (1 + doubt) ** 2, 0)  # fmax turns the NaN of a hole into zero
        if np.count_nonzero(trust > 0.1) < _LEAST_POINTS:
            return None
        weighted = shape.jacobian.T * (trust / (_REDUNDANCY * variance))
        hessian, gradient = weighted @ shape.jacobian, weighted @ np.where(trust > 0, residual, 0)
        offset[6:] = weights - expected
        free = slice(6 if tolerance > _RIGID_ABOVE_MM else None)
        step = np.zeros(6 + modes)
        step[free] = np.linalg.solve(
            (hessian + prior)[free, free], (gradient - prior @ offset)[free]
        )
        position = position + rotation @ step[3:6]
        rotation = rotation @ rotations.from_rotvec(step[:3])
        offset[:3] += step[:3]
        weights += step[6:]
    # What this frame says of identity, whatever the pose.
    coupling = np.linalg.solve((hessian + prior)[:6, :6], hessian[:6, 6:]).T
    learned = hessian[6:, 6:] - coupling @ hessian[:6, 6:]
    learned_vector = learned @ (weights - step[6:]) + gradient[6:] - coupling @ gradient[:6]
    return Fit(
        Placement(rotation, position),
        np.linalg.inv(hessian + prior)[:3, :3],
        float(facing @ (misfit < 1.5) / facing.sum()),
        float(facing @ ((misfit > 1.5) & (gap > 0)) / facing.sum()),
        _relief(rotation @ shape.points(weights), gap, trust > 0.1),
        ShapeEvidence(learned, learned_vector),
    )


def _relief(points: Array, gap: Array, trusted: Array) -> float:
    """The slope of measured on modelled depth, beyond what a plane explains."""
    x, y, z = points[:, trusted]
    terms = np.array((z, x, y, np.ones_like(z)), float)
    return 1 + float(np.linalg.solve(terms @ terms.T + 1e-6 * np.eye(4), terms @ gap[trusted])[0])


def _compare(
    shape: FaceShape, weights: Array, window: _Window, placement: Placement
) -> tuple[Array, Array, Array]:
    """For each point: measured minus model depth, that gap along the normal, and visibility."""
    rotation, position = (part.astype(np.float32) for part in placement)
    from_camera = shape.points(weights) + (position @ rotation)[:, None]  # in head axes
    points = rotation @ from_camera
    z = points[2] = np.maximum(points[2], 1)
    slant = np.einsum("ij,ji->j", from_camera, shape.normals) / z
    gap = window.at(points) - z
    return gap, gap * slant, np.minimum(np.maximum(-6 * slant - 0.5, 0), 1)


def _at_measured_distance(
    shape: FaceShape, weights: Array, window: _Window, start: Placement
) -> Placement | None:
    """Slide along the line of sight to the surface that the face agrees on best."""
    rotation, position = start
    for width_mm in (50, 25):
        gap, _, facing = _compare(shape, weights, window, Placement(rotation, position))
        ratio = (gap + position[2]) / start.position_mm[2]
        gaps = np.sort(gap[(facing > 0.5) & (ratio > _SIZE_RANGE[0]) & (ratio < _SIZE_RANGE[1])])
        if len(gaps) < _LEAST_POINTS:
            return None
        ends = np.searchsorted(gaps, gaps + width_mm)
        # A hand may hide most of a face, but nothing is seen through one.
        agreeing, behind = ends - np.arange(len(gaps)), len(gaps) - ends
        first = int(np.argmax(agreeing - behind))
        position = position * (1 + float(gaps[(first + ends[first]) // 2]) / position[2])
    return Placement(rotation, position)
