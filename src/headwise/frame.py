"""What a model is given: one moment's picture, depth and cameras."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from headwise.arrays import Array
from headwise.geometry.camera import Camera


@dataclass(frozen=True, slots=True)
class Frame:
    """Built by `io.frames.Rig`, which checks that the parts fit together."""

    image: Array | None = None  # bytes, grey or RGB
    depth_mm: Array | None = None  # uint16 or float32; zero where unknown
    camera: Camera | None = None  # whose axes results are in, at the size of `pixels`
    depth_camera: Camera | None = None  # at the size of `depth_mm`; known whenever `camera` is
    source: str = ""
    index: int = 0
    time_s: float | None = None
    colour: Callable[[], Array] | None = None  # fetches the RGB behind a grey `image`
    picture: Callable[[], Any] | None = None  # fetches what to draw on; models never see it

    @property
    def pixels(self) -> Array:
        """The picture that boxes refer to."""
        return self.image if self.image is not None else self.depth_mm  # type: ignore[return-value]

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of `pixels`."""
        height, width = self.pixels.shape[:2]
        return width, height

    @property
    def nbytes(self) -> int:
        """About what holding it costs; colour is counted as video keeps it."""
        held = sum(part.nbytes for part in (self.image, self.depth_mm) if part is not None)
        return held + bool(self.colour) * self.pixels.nbytes // 2

    def in_colour(self) -> Array | None:
        """The picture as RGB, if the source has that."""
        return self.colour() if self.colour else self.image

    def shown(self) -> Any:
        """What to draw on: a picture, a depth map, or a decoded video frame."""
        fetch = self.picture or self.colour
        return fetch() if fetch else self.pixels

    def without_pixels(self) -> Frame:
        """Small enough to wait for smoothing. It can still be drawn, if it has a `picture`."""
        return Frame(
            None, None, self.camera, None, self.source, self.index, self.time_s, None, self.picture
        )
