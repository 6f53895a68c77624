"""A video's frames at their own times, from a file, a pipe or an address."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from heapq import heappop, heappush
from pathlib import Path
from typing import Any, Self

import av

from headwise.arrays import Array
from headwise.errors import InputError, TruncatedError, describe, reading
from headwise.io.clock import Clock, Sampler
from headwise.io.decoded import Decoded, View
from headwise.io.endings import is_cut
from headwise.limits import MAX_PIXELS, check_pixels

# A file with a video's name may be a playlist, which would open other files or the network.
_PLAIN_FORMATS = (
    "mov,matroska,avi,gif,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,h264,hevc,yuv4mpegpipe,m4v,"
    "wtv,rm,dhav,nut,ivf,mjpeg,jpeg_pipe,png_pipe,mpjpeg"
)
_BARE_PICTURES = ("mjpeg", "jpeg_pipe", "png_pipe", "mpjpeg")
_LONGEST_BROADCAST_GAP_S = 10.0  # beyond it, ffmpeg too takes a jump for a join
_SEEK_BEYOND_S = 2.0  # a nearer frame is reached sooner by decoding on
_CONCEALED = ~av.frame.DecodeError.missing_reference  # which a clean cut also causes


def open_container(source: Any, timeout: float | None = None, **settings: str) -> Any:
    """`source` is a `Path`, or an address or open file whose protocols `settings` allow."""
    return av.open(
        f"file:{source.absolute()}" if isinstance(source, Path) else source,
        "r",
        container_options={
            "protocol_whitelist": "file",
            "format_whitelist": _PLAIN_FORMATS,
            "fflags": "-genpts",  # PyAV's default makes up times in the order of decoding
            **settings,
        },
        options={"max_pixels": str(MAX_PIXELS)},
        timeout=timeout,
    )


def clock_for(container: Any) -> Clock:
    return Clock(_LONGEST_BROADCAST_GAP_S if is_broadcast(container) else math.inf)


def is_broadcast(container: Any) -> bool:
    """Such a file can start anywhere, and be joined to another byte for byte."""
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


class Video:
    """Iterates over (seconds from the first frame, pixels), which are RGB with `colour`.

    A damaged file gives every frame that can be read, and then raises `TruncatedError`.
    `source` is a file, or the name of a `container` that is already open.
    """

    def __init__(
        self, source: Path | str, colour: bool = False, threads: int = 0, container: Any = None
    ) -> None:
        self._name, self._colour = source, colour
        self._path = None if container else Path(source)
        with reading(source, "a video"):
            self._container = container or open_container(Path(source))
            try:
                self._stream = self._only_stream()
                codec = self._stream.codec_context
                check_pixels(codec.width or 1, codec.height or 1)  # zero until a frame is decoded
            except BaseException:
                self._container.close()
                raise
            codec.thread_type, codec.thread_count = "AUTO", threads
        layout, stream = self._container.format, self._stream
        self._is_bare = layout.name in _BARE_PICTURES or bool(
            layout.flags & av.format.Flags.no_timestamps.value
        )
        # For a bare stream, FFmpeg's average is its default of 25 whatever the stream says.
        stated = codec.framerate if self._is_bare else stream.average_rate or stream.guessed_rate
        self.has_times = not self._is_bare or (bool(stated) and layout.name not in _BARE_PICTURES)
        self.rate = float(stated or 25)
        self.length = stream.frames or round(self.duration_s * self.rate) or None
        self._clock = clock_for(self._container)
        self._damage: list[str] = []
        self._ends: dict[int, int] = {}  # how far each stream's packets have reached

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[tuple[float, Array]]:
        for decoded in self.frames():
            yield decoded.time_s, decoded.rgb() if self._colour else decoded.grey()

    @property
    def duration_s(self) -> float:
        """Zero if unknown."""
        return max(self._container.duration or 0, 0) / av.time_base

    def frames(self, fps: float | None = None, rate: float | None = None) -> Iterator[Decoded]:
        """`fps` times a bare stream. With `rate`, only that many frames a second are given."""
        fixed_rate, sampler = self._fixed_rate(fps), Sampler(rate)
        stream, codec = self._stream, self._stream.codec_context
        time_base, first_aspect = float(stream.time_base or 0), codec.sample_aspect_ratio
        view = View(pixel_aspect=float(stream.sample_aspect_ratio or 1))
        skipped: list[int] = []  # a heap of the stamps of packets that may have given no frame
        count, time_s = 0, 0.0
        for frame in self._decode(sampler if rate else None, skipped):
            stamp = frame.best_effort_timestamp
            while skipped and stamp is not None and skipped[0] <= stamp:
                count += heappop(skipped) < stamp
            if count and not (fps or self.has_times):  # one picture alone needs none
                raise InputError(f"{self._name}: states no frame rate; give it with --fps")
            if fixed_rate:
                time_s, period_s = count / fixed_rate, 1 / fixed_rate
            else:
                stamp_s = None if stamp is None else stamp * time_base
                period_s = frame.duration * time_base or 1 / self.rate
                time_s = self._clock.tick(stamp_s, period_s, frame.key_frame)
            if frame.key_frame or not count:  # which alone repeat what the stream says of itself
                view = view.turned_by(frame)
                if (aspect := codec.sample_aspect_ratio) != first_aspect:
                    view, first_aspect = view._replace(pixel_aspect=float(aspect or 1)), aspect
                with reading(self._name, "a video"):
                    check_pixels(math.ceil(frame.width * view.pixel_aspect), frame.height)
            if frame.decode_error_flags & _CONCEALED and count:
                self._damage[1:] = [f"the frame at {time_s:.2f} s is incomplete"]
            if sampler.wants(time_s):
                yield Decoded(count, time_s, frame, view, period_s, self._clock.origin_s)
            count += 1
        if not count:
            raise InputError(f"{self._name}: has no frame that can be decoded")
        if cause := next(iter(self._damage), None) or self._missing_end():
            raise TruncatedError(
                f"{self._name}: is truncated or damaged ({cause}); "
                f"the {count} frames that could be read, up to {time_s:.2f} s, were used"
            )

    @property
    def can_seek(self) -> bool:
        """Other containers have no index, or times that only follow from the frames before."""
        return self._container.format.name.startswith(("mov", "matroska"))

    def pictures_at(self, times: Iterable[float]) -> Iterator[Array]:
        """The RGB frames at these rising times of `frames`, as far as the video goes."""
        first, stream = next(self.frames()), self._stream
        frames: Iterator[av.VideoFrame] = iter(())
        reached_s = -math.inf
        for time_s in times:
            stamp_s = first.origin_s + time_s
            if stamp_s - reached_s > _SEEK_BEYOND_S:
                self._container.seek(math.floor(stamp_s / stream.time_base), stream=stream)
                frames = self._container.decode(stream)
            frame = next((f for f in frames if (f.time or 0) > stamp_s - 0.002), None)
            if frame is None:
                return
            reached_s = stamp_s
            yield replace(first, frame=frame).rgb()

    def frame_times(self) -> tuple[list[float], str | None]:
        """Each frame's time, found without decoding, and why the file seems damaged, if it does."""
        shown = (p.pts for p in self._packets() if p.pts is not None and not p.is_discard)
        stamps, time_base = sorted(shown), float(self._stream.time_base or 0)
        times = [round((stamp - stamps[0]) * time_base, 6) for stamp in stamps]
        return times, next(iter(self._damage), None) or self._missing_end()

    def _only_stream(self) -> Any:
        kinds = av.stream.Disposition
        streams = [
            stream
            for stream in self._container.streams.video
            if stream.codec_context and not stream.disposition & kinds.attached_pic
        ]
        if not streams:
            raise InputError("holds no video that can be decoded")
        shown = [stream for stream in streams if stream.disposition & kinds.default] or streams
        if len(shown) > 1 and self._path:
            raise InputError(
                f"holds {len(shown)} videos; copy out each with "
                "'ffmpeg -i FILE -map 0:v:N -c copy OUT.mkv', counting N from 0"
            )
        return shown[0]

    def _fixed_rate(self, fps: float | None) -> float | None:
        if self._is_bare:
            return fps or self.rate
        if fps and abs(fps / self.rate - 1) > 0.01:
            raise InputError(
                f"{self._name}: has its own times, at {self.rate:.4g} frames a second and not "
                f"{fps:g}; --fps is for pictures and bare streams, and --rate reads fewer frames"
            )
        return None

    def _missing_end(self) -> str | None:
        container = self._container
        if self._path and is_cut(self._path, container.format.name):
            return "its end is missing"
        is_stated = container.duration_estimation_method == "stream" and not self._is_bare
        if not is_stated or container.format.name in ("avi", "asf", "ogg", "gif"):
            return None
        # Only an MP4 states the video's own length. Another's counts sound that runs on.
        stream, stated_s, reached_s = self._stream, self.duration_s, 0.0
        if "mov" in container.format.name:
            stated_s = float((stream.duration or 0) * stream.time_base)
            start = stream.start_time or 0
            reached_s = float((self._ends.get(stream.index, start) - start) * stream.time_base)
        else:
            for index, end in self._ends.items():
                reached_s = max(reached_s, float(end * (container.streams[index].time_base or 0)))
        if stated_s - reached_s > 0.25 + 2 / self.rate:
            return f"it should last {stated_s:.2f} s"
        return None

    def _packets(self) -> Iterator[Any]:
        """The video's. An empty one repeats the last frame, and is no input for a decoder."""
        own, broadcast = self._stream.index, is_broadcast(self._container)
        ends, since_corrupt = self._ends, None
        try:
            for packet in self._container.demux():
                if (stamp := packet.pts) is not None:
                    end, index = stamp + (packet.duration or 0), packet.stream_index
                    ends[index] = max(end, ends.get(index, end))
                if packet.stream_index != own or not packet.size:
                    continue
                # A broadcast's packets are numbered, so those just before a join seem corrupt.
                if packet.is_keyframe:
                    since_corrupt = None
                if packet.is_corrupt or since_corrupt is not None:
                    since_corrupt = (since_corrupt or 0) + 1
                    if since_corrupt > 2 or not broadcast:
                        self._damage[1:] = ["a packet is incomplete"]
                yield packet
        except av.FFmpegError as error:
            self._damage.append(describe(error))

    def _decode(self, sampler: Sampler | None, skipped: list[int]) -> Iterator[av.VideoFrame]:
        stream, broadcast, started = self._stream, is_broadcast(self._container), False
        codec, time_base = stream.codec_context, float(stream.time_base or 0)
        can_skip = not (broadcast or self._is_bare or self._container.format.name == "avi")
        earliest: dict[int, int] = {}  # the lowest stamp so far in each of the sampler's slots
        for packet in self._packets():
            if sampler and can_skip and started and packet.pts is not None:
                slot = sampler.slot(packet.pts * time_base - self._clock.origin_s)
                earliest[slot] = min(earliest.get(slot, packet.pts), packet.pts)
                earliest.pop(slot - 100, None)
                is_unwanted = earliest[slot] < packet.pts and not packet.is_discard
                if is_unwanted:
                    heappush(skipped, packet.pts)
                    if codec.codec.intra_only:
                        continue
                codec.skip_frame = "NONREF" if is_unwanted else "DEFAULT"
            try:
                for frame in codec.decode(packet):
                    started = True
                    yield frame
            except av.FFmpegError as error:
                if started or not broadcast:
                    self._damage[1:] = [describe(error)]
        with suppress(av.FFmpegError):
            yield from codec.decode(None)
