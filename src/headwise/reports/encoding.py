"""An annotated video: H.264 at the frames' own times, with the source's colour tags and sound."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from headwise.errors import InputError, reading
from headwise.frame import Frame
from headwise.head import Head
from headwise.io.clips import Clip
from headwise.io.decoded import Decoded, Planes, plane_pixels, yuv_matrix
from headwise.reports.drawing import as_bytes, draw_on_planes
from headwise.reports.sound import Sound

_TICK = Fraction(1, 90_000)
_LEAST_TICKS = 90  # Matroska counts milliseconds
_LONGEST_SIDE = 16_384  # of x264
# The quality of `veryfast` by default, in two thirds of the time and a fifth more bytes.
_X264_OPTIONS = {"preset": "superfast", "crf": "22", "mbtree": "1", "rc-lookahead": "10"}


class Encoder:
    """The file is opened by the first frame, which has the size, and is closed with `files`."""

    def __init__(self, path: Path, clip: Clip, files: ExitStack) -> None:
        self._path, self._clip, self._files = path, clip, files
        self._stream: Any = None
        self._sound: Sound | None = None
        self._tick = -_LEAST_TICKS

    def write(self, frame: Frame, heads: Sequence[Head]) -> None:
        with reading(frame.source, "a picture to draw on"):
            picture = frame.shown()
            is_video = isinstance(picture, Decoded)
            planes = picture.planes() if is_video else Planes.from_rgb(as_bytes(picture))
            if self._stream is None and max(planes.yuv[0].shape) > _LONGEST_SIDE:
                raise InputError(f"has a side over {_LONGEST_SIDE} pixels, too long for H.264")
            canvas = _canvas(planes)
        if self._stream is None:
            self._open(canvas, planes.tags, picture if is_video else None)
        if heads:
            yuv = [plane_pixels(canvas, number) for number in range(3)]
            draw_on_planes(yuv, yuv_matrix(planes.tags), heads)
        codec, time_s = self._stream.codec_context, frame.time_s or 0.0
        if (canvas.width, canvas.height) != (codec.width, codec.height):
            canvas = _fitted(canvas, codec.width, codec.height)
        tick = max(round(time_s / _TICK), self._tick + _LEAST_TICKS)
        canvas.duration = round(picture.period_s / _TICK) if is_video else tick - self._tick
        canvas.pts, canvas.time_base, self._tick = tick, _TICK, tick
        self._stream.container.mux(self._stream.encode(canvas))
        if self._sound:
            self._sound.write_until(time_s)

    def _open(self, canvas: av.VideoFrame, tags: dict[str, int], first: Decoded | None) -> None:
        container = self._files.enter_context(av.open(f"file:{self._path}", "w"))
        rate = Fraction(1 / first.period_s).limit_denominator(1001) or None if first else None
        self._stream = container.add_stream("libx264", rate, _X264_OPTIONS)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = canvas.width, canvas.height, "yuv420p"
        codec.thread_type = "FRAME"  # slices, PyAV's default, cost both speed and quality
        self._stream.time_base = codec.time_base = _TICK
        for tag, value in tags.items():
            setattr(codec, tag, value)
        if first and self._clip.files:
            with reading(self._clip.name, "sound"):
                sound = Sound(self._clip.files[0], container, first.origin_s)
            self._sound = self._files.enter_context(closing(sound))
        self._files.callback(self._finish)

    def _finish(self) -> None:
        self._stream.container.mux(self._stream.encode(None))
        if self._sound:
            self._sound.write_until(math.inf)


def _canvas(planes: Planes) -> av.VideoFrame:
    """A copy, with the even sides that colour at half resolution needs."""
    height, width = planes.yuv[0].shape
    canvas = av.VideoFrame(width + width % 2, height + height % 2, "yuv420p")
    for number, source in enumerate(planes.yuv):
        target = plane_pixels(canvas, number)
        if source.shape != target.shape:
            source = np.pad(source, ((0, 2), (0, 2)), "edge")[: len(target), : target.shape[1]]
        target[:] = source
    return canvas


def _fitted(canvas: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """A frame of another size than the first, scaled and centred between black bars."""
    fitted = av.VideoFrame(width, height, "yuv420p")
    scale = min(width / canvas.width, height / canvas.height)
    for number in range(3):
        source, target = plane_pixels(canvas, number), plane_pixels(fitted, number)
        h, w = (max(int(side * scale + 1e-6), 1) for side in source.shape)
        top, left = (len(target) - h) // 2, (target.shape[1] - w) // 2
        target[:] = 128 if number else 16
        target[top : top + h, left : left + w] = cv2.resize(
            source, (w, h), interpolation=cv2.INTER_AREA
        )
    return fitted
