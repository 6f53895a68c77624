"""Put a picture, depth and cameras together, and check that they belong together."""

from dataclasses import replace
from functools import lru_cache
from os import PathLike
from typing import NamedTuple

from headwise.arrays import Array
from headwise.errors import InputError
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.io.depth import DepthLike, as_depth_mm
from headwise.io.images import ImageLike, as_still


class Rig(NamedTuple):
    """What is known about the cameras, for every frame of a run."""

    camera: Camera | None = None
    depth_camera: Camera | None = None
    depth_scale: float | None = None
    fov_deg: float | None = None

    def frame(
        self,
        image: ImageLike | None,
        depth: DepthLike | None = None,
        source: str = "",
        index: int = 0,
        time_s: float | None = None,
        *,
        bgr: bool = False,
    ) -> Frame:
        try:
            pixels, colour, _ = (None, None, None) if image is None else as_still(image, bgr)
            depth_mm = None if depth is None else as_depth_mm(depth, self.depth_scale)
            cameras = self._cameras(pixels, depth_mm)
            return Frame(pixels, depth_mm, *cameras, source, index, time_s, colour)
        except InputError as error:
            name = source or next(
                (str(p) for p in (image, depth) if isinstance(p, str | PathLike)), ""
            )
            if str(error).startswith(name):
                raise
            raise InputError(f"{name}: {error}") from error

    def sized_for(self, pixels: Array) -> Rig:
        """A camera without a size is for a video's first frame, and is scaled to later ones."""
        if self.camera is None or self.camera.width is not None:
            return self
        height, width = pixels.shape[:2]
        return self._replace(
            camera=replace(self.camera.for_size(width, height), width=width, height=height)
        )

    def _cameras(
        self, pixels: Array | None, depth_mm: Array | None
    ) -> tuple[Camera | None, Camera | None]:
        shown = depth_mm if pixels is None else pixels
        if shown is None:
            raise InputError("give a picture, a depth map, or both")
        size = shown.shape[1], shown.shape[0]
        camera = self.camera if self.fov_deg is None else _from_fov(self.fov_deg, *size)
        if pixels is None:
            camera = self.depth_camera or camera
        camera = camera and camera.for_size(*size)
        if depth_mm is None or pixels is None:
            return camera, None if depth_mm is None else camera
        depth_size = depth_mm.shape[1], depth_mm.shape[0]
        if self.depth_camera is not None:
            if camera is None:
                raise InputError("with a depth camera, give the colour camera too")
            return camera, self.depth_camera.for_size(*depth_size)
        if abs(size[0] * depth_size[1] / (size[1] * depth_size[0]) - 1) > 0.01:
            raise InputError(
                f"depth of {depth_size[0]}x{depth_size[1]} does not match its {size[0]}x{size[1]} "
                "picture; if it is not registered, give both cameras"
            )
        return camera, camera and camera.scaled(size, depth_size)


_from_fov = lru_cache(maxsize=4)(Camera.from_fov)
