"""Depth as the colour camera would have measured it."""

from functools import lru_cache

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry.camera import Camera


@lru_cache(maxsize=4)
def _rays(camera: Camera, width: int, height: int) -> Array:
    rows, columns = np.indices((height, width)).reshape(2, -1)
    return camera.rays(np.column_stack((columns, rows))).astype(np.float32).T.copy()


def register(depth_mm: Array, depth_camera: Camera, camera: Camera, size: tuple[int, int]) -> Array:
    """Float32 millimetres on the colour picture's grid of `size` (width, height); 0 if unseen."""
    height, width = depth_mm.shape
    # Points are dropped on a grid no finer than their own, or gaps would open between them.
    scale = min(depth_camera.fx / camera.fx, 1.0)
    columns, rows = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
    turn, shift = depth_camera.relative_to(camera)
    known = np.flatnonzero(depth_mm)
    points = _rays(depth_camera, width, height).take(known, 1) * depth_mm.ravel().take(known)
    points = turn.astype(np.float32) @ points + shift.astype(np.float32)[:, None]
    z = points[2] = np.maximum(points[2], 1)
    u, v = camera.project(points.T).T
    u, v = (u + 0.5) * (columns / size[0]), (v + 0.5) * (rows / size[1])
    inside = (u >= 0) & (u < columns) & (v >= 0) & (v < rows) & (z > 1)
    nearest = np.full(rows * columns, np.inf, np.float32)
    np.minimum.at(nearest, v[inside].astype(int) * columns + u[inside].astype(int), z[inside])
    grid = np.where(np.isfinite(nearest), nearest, np.float32(0)).reshape(rows, columns)
    cracks_closed = cv2.morphologyEx(grid, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    filled = np.where(grid > 0, grid, cracks_closed)
    return cv2.resize(filled, size, interpolation=cv2.INTER_NEAREST_EXACT)
