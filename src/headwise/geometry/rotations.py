"""Rotation matrices, and the one place where named Euler orders are converted.

A rotation takes head axes to camera axes. Functions accept one 3x3 matrix or a stack.
SciPy is left out because importing it would be a third of the command's start-up time.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from headwise.arrays import Array
from headwise.errors import UsageError


class _Order(NamedTuple):
    axes: tuple[int, int, int]  # of the three factors, left to right
    pitch_sign: float


ORDERS = {
    "headwise": _Order((1, 0, 2), -1.0),  # Ry(yaw) Rx(-pitch) Rz(roll)
    "aflw": _Order((0, 1, 2), -1.0),  # Rx(-pitch) Ry(yaw) Rz(roll)
    "biwi": _Order((2, 1, 0), 1.0),  # Rz(roll) Ry(yaw) Rx(pitch)
    "openface": _Order((0, 1, 2), 1.0),  # Rx(pitch) Ry(yaw) Rz(roll)
}
_ANGLE_OF_AXIS = (1, 0, 2)  # x carries pitch, y yaw, z roll
_MIRROR = np.outer((-1.0, 1.0, 1.0), (-1.0, 1.0, 1.0))


def _order(name: str) -> _Order:
    if name not in ORDERS:
        raise UsageError(f"unknown Euler order '{name}': choose from {', '.join(ORDERS)}")
    return ORDERS[name]


def about(axis: int, radians: ArrayLike) -> Array:
    """Rotation about x (0), y (1) or z (2)."""
    cos, sin = np.cos(radians), np.sin(radians)
    j, k = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*cos.shape, 3, 3))
    matrix[..., axis, axis] = 1.0
    matrix[..., j, j] = matrix[..., k, k] = cos
    matrix[..., k, j], matrix[..., j, k] = sin, -sin
    return matrix


def from_euler(angles_deg: ArrayLike, order: str = "headwise") -> Array:
    """Matrices from (yaw, pitch, roll) in degrees."""
    axes, pitch_sign = _order(order)
    radians = np.radians(angles_deg) * (1.0, pitch_sign, 1.0)
    first, second, third = (about(axis, radians[..., _ANGLE_OF_AXIS[axis]]) for axis in axes)
    return first @ second @ third


def angles_of(matrix: Array, order: str = "headwise") -> tuple[float, float, float]:
    """(yaw, pitch, roll) of one matrix. At the order's singularity the last factor is zero."""
    (i, j, k), pitch_sign = _order(order)
    parity = 1.0 if (j - i) % 3 == 1 else -1.0
    m = matrix.tolist()
    cos_middle = math.hypot(m[i][i], m[i][j])
    radians = [0.0, 0.0, 0.0]  # about x, y and z
    radians[k] = math.atan2(-parity * m[i][j], m[i][i]) if cos_middle > 1e-9 else 0.0
    radians[j] = math.atan2(parity * m[i][k], cos_middle)
    sin, cos = parity * math.sin(radians[k]), math.cos(radians[k])
    radians[i] = math.atan2(parity * (sin * m[k][i] + cos * m[k][j]), sin * m[j][i] + cos * m[j][j])
    return math.degrees(radians[1]), pitch_sign * math.degrees(radians[0]), math.degrees(radians[2])


def to_euler(matrices: Array, order: str = "headwise") -> Array:
    """`angles_of` for a stack."""
    angles = [angles_of(matrix, order) for matrix in matrices.reshape(-1, 3, 3)]
    return np.reshape(angles, (*matrices.shape[:-2], 3))


def from_quaternion(xyzw: ArrayLike) -> Array:
    q = np.asarray(xyzw, float)
    x, y, z, w = np.moveaxis(q / np.linalg.norm(q, axis=-1, keepdims=True), -1, 0)
    rows = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def to_quaternion(matrix: Array) -> tuple[float, float, float, float]:
    """(x, y, z, w) of one matrix, with w >= 0."""
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    # Each row is the quaternion times one of its parts; the largest part is the best conditioned.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    x, y, z, w = rows[max(range(4), key=lambda n: rows[n][n])]
    norm = math.copysign(math.hypot(x, y, z, w), w)
    return x / norm, y / norm, z / norm, w / norm


def from_rotvec(radians: Iterable[float]) -> Array:
    """One matrix from an axis scaled by its angle."""
    x, y, z = map(float, radians)
    angle = math.hypot(x, y, z)
    if angle < 1e-12:
        return np.eye(3)
    x, y, z = x / angle, y / angle, z / angle
    cos, sin = math.cos(angle), math.sin(angle)
    rest = 1 - cos
    return np.array(
        (
            (cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin),
            (x * y * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin),
            (x * z * rest - y * sin, y * z * rest + x * sin, cos + z * z * rest),
        )
    )


def to_rotvec(matrix: Array) -> Array:
    x, y, z, w = to_quaternion(matrix)
    sin_half = math.hypot(x, y, z)
    scale = 2 * math.atan2(sin_half, w) / sin_half if sin_half > 1e-12 else 2.0
    return np.array((x * scale, y * scale, z * scale))


def geodesic_deg(a: Array, b: Array) -> Array:
    """The angle of the rotation that takes one to the other."""
    chord = np.linalg.norm(a - b, axis=(-2, -1))
    return np.degrees(2 * np.arcsin(np.minimum(chord / math.sqrt(8), 1.0)))


def is_rotation(matrix: Array) -> bool:
    """To within the rounding of a table."""
    if matrix.shape != (3, 3):
        return False
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    # Only a rotation has so large a determinant for its norm.
    return (
        abs(determinant - 1) < 0.01 and abs(math.hypot(a, b, c, d, e, f, g, h, i) ** 2 - 3) < 0.02
    )


def nearest_rotation(matrix: Array) -> Array:
    """The rotation closest to a matrix. Of a sum of rotations, that is their mean."""
    u, _, vt = np.linalg.svd(matrix)
    u[..., :, 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return u @ vt


def mirrored(matrix: Array) -> Array:
    """The same head in a picture flipped left to right."""
    return matrix * _MIRROR


def twist(matrix: Array) -> float:
    """Radians by which one head is turned clockwise in the picture plane, at any yaw and pitch."""
    return math.atan2(matrix[1, 0] - matrix[0, 1], matrix[0, 0] + matrix[1, 1])


def towards(direction: ArrayLike) -> Array:
    """The shortest rotation from the optical axis to a line of sight."""
    x, y, z = np.asarray(direction, float).tolist()
    length = math.hypot(x, y, z)
    x, y, z = x / length, y / length, z / length
    k = 1 / (1 + z)
    return np.array(((1 - k * x * x, -k * x * y, x), (-k * x * y, 1 - k * y * y, y), (-x, -y, z)))
