"""A decoded video frame as players show it: upright, and with square pixels."""

from dataclasses import dataclass
from typing import NamedTuple

import av
import cv2
import numpy as np

from headwise.arrays import Array
from headwise.io.images import to_bytes
from headwise.io.orientation import Orientation

COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_UNSPECIFIED, _BT601, _YCGCO, _LIMITED_RANGE, _FULL_RANGE = 2, 6, 8, 1, 2
_RED_AND_BLUE_IN_LUMA = {  # by ITU-T H.273's number for the matrix
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}
_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{kind}{chroma}p" for kind in ("", "j", "a") for chroma in (410, 411, 420, 422, 440, 444)
}


class View(NamedTuple):
    """How stored pixels are shown."""

    orientation: Orientation = Orientation()
    tilt_deg: float = 0.0  # anticlockwise, for a matrix that is no quarter turn
    pixel_aspect: float = 1.0

    def turned_by(self, frame: av.VideoFrame) -> View:
        """With the frame's display matrix, if it has one."""
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return self
        # A stored (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        if frame.rotation % 90 not in (0, 1, 89):
            return self._replace(orientation=Orientation(), tilt_deg=frame.rotation)
        swap = abs(b) > abs(a)
        mirrors = (c < 0, b < 0) if swap else (a < 0, d < 0)
        return self._replace(orientation=Orientation(swap, *mirrors), tilt_deg=0.0)

    def apply(self, pixels: Array, border: int = 0) -> Array:
        height, width = pixels.shape[:2]
        if self.pixel_aspect != 1:
            width = max(round(width * self.pixel_aspect), 1)
            pixels = cv2.resize(pixels, (width, height))
        if self.tilt_deg:
            turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), self.tilt_deg, 1)
            return cv2.warpAffine(pixels, turn, (width, height), borderValue=(border,) * 3)
        return self.orientation.apply(pixels)


class Planes(NamedTuple):
    """A picture as an encoder takes it. The arrays may be the decoder's own: copy to draw."""

    yuv: tuple[Array, ...]  # U and V at half the size
    tags: dict[str, int]

    @classmethod
    def from_rgb(cls, pixels: Array) -> Planes:
        rgb = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
        even = cv2.copyMakeBorder(rgb, 0, len(rgb) % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
        height, width = even.shape[:2]
        packed = cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420)
        tags = dict(zip(COLOUR_TAGS, (_BT601, _LIMITED_RANGE, *[_UNSPECIFIED] * 2), strict=True))
        return cls((packed[:height], *packed[height:].reshape(2, height // 2, width // 2)), tags)


def yuv_matrix(tags: dict[str, int]) -> Array:
    """The 3x4 affine map from RGB bytes to a picture's own."""
    if tags["colorspace"] == _YCGCO:
        matrix = np.array(((1, 2, 1), (-1, 2, -1), (2, 0, -2))) / 4
    else:
        red, blue = _RED_AND_BLUE_IN_LUMA.get(tags["colorspace"], (0.299, 0.114))
        luma = np.array((red, 1 - red - blue, blue))
        matrix = np.array(
            (luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red))
        )
    if tags["color_range"] == _FULL_RANGE:
        return np.column_stack((matrix, (0, 128, 128)))
    return np.column_stack((matrix * ((219,), (224,), (224,)) / 255, (16, 128, 128)))


def plane_pixels(frame: av.VideoFrame, number: int) -> Array:
    """A plane of bytes, without a copy."""
    plane = frame.planes[number]
    rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
    return rows[: plane.height, : plane.width]


@dataclass(frozen=True, slots=True)
class Decoded:
    index: int
    time_s: float
    frame: av.VideoFrame
    view: View
    period_s: float  # how long it is shown
    origin_s: float  # the container's stamp at time zero

    def itself(self) -> Decoded:
        """As a `Frame.picture`."""
        return self

    @property
    def nbytes(self) -> int:
        return sum(plane.buffer_size for plane in self.frame.planes)

    def grey(self) -> Array:
        """Where it can be, the decoder's own luma plane, which costs nothing to take."""
        frame = self.frame
        if self._has_no_set_range():
            pixels = self._by_own_range()
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
        elif frame.format.name not in _LUMA_FIRST:
            pixels = plane_pixels(self._converted("gray"), 0)
        elif frame.planes[0].line_size < 0:  # stored from the bottom up
            pixels = np.ascontiguousarray(self._converted("yuv444p").to_ndarray()[0])
        else:
            pixels = plane_pixels(frame, 0)
        return self.view.apply(pixels)

    def rgb(self) -> Array:
        if self._has_no_set_range():
            pixels = self._by_own_range()
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
        elif self.frame.colorspace == _YCGCO:
            inverse = np.linalg.inv(np.vstack((yuv_matrix(self._tags()), (0, 0, 0, 1))))
            yuv = self._converted("yuv444p").to_ndarray()
            pixels = cv2.transform(cv2.merge(list(yuv)), inverse[:3])
        else:
            pixels = self._converted("rgb24", keep_matrix=True).to_ndarray()
        return self.view.apply(pixels)

    def planes(self) -> Planes:
        frame = self.frame
        if self._has_no_set_range() or len(frame.format.components) < 3 or frame.format.is_rgb:
            return Planes.from_rgb(self.rgb())
        if frame.planes[0].line_size < 0:
            frame = self._converted("yuv444p").reformat(format="yuv420p")
        elif frame.format.name not in ("yuv420p", "yuvj420p"):
            frame = self._converted("yuv420p")
        yuv = tuple(self.view.apply(plane_pixels(frame, n), 128 if n else 0) for n in range(3))
        return Planes(yuv, self._tags())

    def _tags(self) -> dict[str, int]:
        return {tag: getattr(self.frame, tag) for tag in COLOUR_TAGS}

    def _converted(self, layout: str, keep_matrix: bool = False) -> av.VideoFrame:
        """FFmpeg's scaler refuses rare matrices, even where the conversion does not use one."""
        frame, matrix = self.frame, self.frame.colorspace
        if not (frame.format.is_rgb or (keep_matrix and matrix in (1, 4, 5, 6, 7, 9))):
            frame.colorspace = _UNSPECIFIED
        try:
            levels = None if layout in ("gray", "rgb24") else frame.color_range
            return frame.reformat(format=layout, dst_color_range=levels, threads=1)
        finally:
            frame.colorspace = matrix

    def _has_no_set_range(self) -> bool:
        """Sensors put 10 or 12 bits of data in 16."""
        layout = self.frame.format
        return (
            layout.name not in _LUMA_FIRST
            and layout.components[0].bits == 16
            and (layout.is_rgb or len(layout.components) < 3)
        )

    def _by_own_range(self) -> Array:
        layout = "rgb48le" if self.frame.format.is_rgb else "gray16le"
        return to_bytes(self.frame.to_ndarray(format=layout, threads=1))
