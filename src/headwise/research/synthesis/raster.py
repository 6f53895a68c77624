"""A z-buffer for triangle meshes. No library call does this in a few milliseconds on a CPU."""

import numba
import numpy as np

from headwise.arrays import Array
from headwise.geometry.camera import Camera


def rasterise(
    vertices_mm: Array, triangles: Array, camera: Camera, depth_mm: Array | None = None
) -> tuple[Array, Array]:
    """Depth (infinite where empty) and the triangle seen (-1 for none) at each pixel.

    Pass `depth_mm` to draw into a scene; it is changed in place.
    """
    if depth_mm is None:
        depth_mm = np.full((camera.height or 0, camera.width or 0), np.inf, np.float32)
    seen = np.full(depth_mm.shape, -1, np.int32)
    vertices_mm = np.asarray(vertices_mm, float)
    pixels = np.ascontiguousarray(camera.project(vertices_mm))
    _fill(pixels, np.ascontiguousarray(vertices_mm[:, 2]), triangles, depth_mm, seen)
    return depth_mm, seen


@numba.njit(cache=True, fastmath={"contract", "arcp"})
def _fill(pixels: Array, z: Array, triangles: Array, depth: Array, seen: Array) -> None:
    height, width = depth.shape
    for index in range(len(triangles)):
        i, j, k = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        if min(z[i], z[j], z[k]) < 1.0:
            continue
        ax, ay, bx, by = pixels[i, 0], pixels[i, 1], pixels[j, 0], pixels[j, 1]
        cx, cy = pixels[k, 0], pixels[k, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0.0:
            continue
        left, right = int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx)))
        top, bottom = int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy)))
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                wa = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                wb = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                wc = 1.0 - wa - wb
                if min(wa, wb, wc) < -1e-9:
                    continue
                distance = 1.0 / (wa / z[i] + wb / z[j] + wc / z[k])
                if distance < depth[y, x]:
                    depth[y, x] = distance
                    seen[y, x] = index
