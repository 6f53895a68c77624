"""Between where the picture shows a head and where the depth map does."""

from headwise.depth.relief import depth_crop, middle_depth
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.face import EYES_BEHIND_SURFACE_MM, REGION_SIDE_MM, box_of
from headwise.geometry.placement import Placement
from headwise.head import Head, changed

_HEAD_SIZES = (0.65, 1.35)  # of an average head's


def to_depth(frame: Frame, region: Region) -> Region:
    """With two cameras, the head is taken to be as far as one of average size would be."""
    assert frame.depth_mm is not None
    if frame.camera is frame.depth_camera or not (frame.camera and frame.depth_camera):
        return region.scaled(frame.depth_mm.shape[1] / frame.pixels.shape[1])
    sight = frame.camera.sight(region.x, region.y)
    centre = sight.rotation[:, 2] * REGION_SIDE_MM * sight.focal_px / region.side
    turn, shift = frame.camera.relative_to(frame.depth_camera)
    x, y = frame.depth_camera.project((turn @ centre + shift)[None])[0].tolist()
    return Region(x, y, region.side * frame.depth_camera.fx / frame.camera.fx, region.angle)


def from_depth(frame: Frame, head: Head, region: Region) -> tuple[Head, Region] | None:
    """A head that the depth camera saw, as the picture's camera does; None if no head is so big."""
    assert frame.depth_mm is not None
    if head.position_mm is None or not (frame.camera and frame.depth_camera):
        region = region.scaled(frame.pixels.shape[1] / frame.depth_mm.shape[1])
        return changed(head, box=box_of(region, head.matrix)), region
    measured = middle_depth(depth_crop(frame.depth_mm, region, 16)) + EYES_BEHIND_SURFACE_MM
    size = measured / head.position_mm[2]
    if not _HEAD_SIZES[0] < size < _HEAD_SIZES[1]:
        return None
    seen = Placement(head.matrix, head.position_mm * size).between(frame.depth_camera, frame.camera)
    region = seen.region(frame.camera)
    region = region._replace(side=region.side * size)
    sight = frame.camera.sight(region.x, region.y).rotation
    box = box_of(region, sight.T @ seen.rotation)
    moved = {"matrix": seen.rotation, "position_mm": seen.position_mm, "_from_sight": sight}
    return changed(head, box=box, **moved), region
