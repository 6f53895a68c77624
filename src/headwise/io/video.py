"""Video frames, upright and with square pixels, at the file's own times."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, TruncatedError, describe, reading
from headwise.limits import MAX_PIXELS, check_pixels

# A file with a video's name may be a playlist, which would open other files or the network.
_ONLY_PLAIN_FILES = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,gif,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,h264,hevc,"
    "yuv4mpegpipe,m4v,wtv,rm,dhav,nut,ivf,mjpeg",
}
_LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Video:
    """Iterates over (seconds from the first frame, pixels).

    Without `colour`, the pixels are the decoder's own luma plane, which costs nothing to take.
    A damaged file gives every frame that can be read, and then raises `TruncatedError`.
    """

    def __init__(self, path: Path, colour: bool = False, threads: int = 0) -> None:
        self._path, self._colour = path, colour
        with reading(path, "a video"):
            self._container = av.open(
                f"file:{path.absolute()}",
                container_options=_ONLY_PLAIN_FILES,
                options={"max_pixels": str(MAX_PIXELS)},
            )
            if not self._container.streams.video:
                self._container.close()
                raise InputError("holds no video")
            self._stream = self._container.streams.video[0]
            codec = self._stream.codec_context
            check_pixels(codec.width or 1, codec.height or 1)  # zero until a frame is decoded
            codec.thread_type, codec.thread_count = "AUTO", threads
        self.rate = float(self._stream.average_rate or self._stream.guessed_rate or 30)
        self._duration_s = self._declared_duration()
        self.length = self._stream.frames or round((self._duration_s or 0) * self.rate) or None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[tuple[float, Array]]:
        damage: list[str] = []
        count, origin, time_s, shown_s = 0, None, 0.0, 1 / self.rate
        for frame in self._decode(damage):
            count += 1
            if origin is None:
                origin = frame.time or 0.0
            elif frame.time is not None and frame.time - origin > time_s:
                time_s = frame.time - origin
            else:  # a raw stream has no times, and a joined one may start them again
                time_s += 1 / self.rate
            shown_s = float((frame.duration or 0) * (frame.time_base or 0)) or shown_s
            yield time_s, self._pixels(frame)
        if self._duration_s and self._duration_s - time_s - shown_s > 0.25 + 2 * shown_s:
            damage.append(f"it should last {self._duration_s:.2f} s")
        if self._container.format.name == "gif" and not _has_gif_trailer(self._path):
            damage.append("its end is missing")
        if not count:
            raise InputError(f"{self._path}: has no frame that can be decoded")
        if damage:
            raise TruncatedError(
                f"{self._path}: is truncated or damaged ({damage[0]}); "
                f"the {count} frames that could be read, up to {time_s:.2f} s, were used"
            )

    def _declared_duration(self) -> float | None:
        stream, container = self._stream, self._container
        if container.format.name == "avi":  # its duration shrinks with the file; its count does not
            return stream.frames / self.rate
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        start_s = float((stream.start_time or 0) * (stream.time_base or 0))
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3]) - start_s
        if container.duration and len(container.streams) == 1:  # sound may run on after the picture
            return container.duration / av.time_base - start_s
        return None

    def _decode(self, damage: list[str]) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                if packet.is_corrupt and not damage:
                    damage.append("a packet is incomplete")
                try:
                    yield from packet.decode()
                except av.FFmpegError as error:
                    damage[:] = damage[:1] or [describe(error)]
        except av.FFmpegError as error:
            damage.append(describe(error))
            with suppress(av.FFmpegError):
                yield from self._stream.decode(None)

    def _pixels(self, frame: av.VideoFrame) -> Array:
        pixels: Array
        if self._colour:
            pixels = frame.to_ndarray(format="rgb24")
        else:
            luma = frame if frame.format.name in _LUMA_FIRST else frame.reformat(format="gray")
            plane = luma.planes[0]
            pixels = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)  # type: ignore[call-overload]
            pixels = pixels[: frame.height, : frame.width]
        if (aspect := self._stream.sample_aspect_ratio) and aspect != 1:
            size = round(frame.width * aspect), frame.height
            with reading(self._path, "a video"):
                check_pixels(*size)
            pixels = cv2.resize(pixels, size)
        quarter_turns = round(frame.rotation / 90) % 4
        return cv2.rotate(pixels, _TURNS[quarter_turns]) if quarter_turns else pixels


def _has_gif_trailer(path: Path) -> bool:
    """A GIF states no length, and FFmpeg takes a cut one for whole."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 32, 0))
        return b"\0;" in file.read()
