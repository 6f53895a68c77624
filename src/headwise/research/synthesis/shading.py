"""Grey pictures of a head mesh, with painted brows, eyes and lips."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement
from headwise.geometry.rotations import towards
from headwise.research.synthesis.heads import Mesh
from headwise.research.synthesis.raster import rasterise

# Centre (|x|, y), radii and darkness of each painted mark, in millimetres from the eyes.
_MARKS = (
    ((32, 0), (7, 7), 0.85),
    ((32, -3), (16, 3.5), 0.45),
    ((33, -18), (22, 4.5), 0.6),
    ((0, 70), (25, 7), 0.3),
)


def render_grey(head: Mesh, placement: Placement, camera: Camera, background: int = 90) -> Array:
    """Lit from above the line of sight, so that the head looks alike anywhere in the picture."""
    x, y, z = head.vertices.T
    albedo = np.where(y < np.minimum(-68 + 1.6 * np.maximum(z - 35, 0), 60), 0.2, 1.0)
    for (mark_x, mark_y), (across, down), darkness in _MARKS:
        distance = ((abs(x) - mark_x) / across) ** 2 + ((y - mark_y) / down) ** 2
        albedo *= 1 - darkness * np.exp(-(distance**2)) * (z < 30)
    placed = head.placed(*placement)
    light = towards(placement.centre_mm) @ (0.0, -0.45, -0.89)
    brightness = albedo * (45 + 190 * np.maximum(placed.normals() @ light, 0))
    width, height = camera.width or 0, camera.height or 0
    _, seen = rasterise(*placed, camera.for_size(2 * width, 2 * height))
    shades = np.append(brightness[head.triangles].mean(1), background).astype(np.uint8)
    picture = cv2.GaussianBlur(shades[seen], (0, 0), 1.0)
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
