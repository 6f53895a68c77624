"""Video that arrives as it is read. A pipe loses no frame; a camera never falls behind."""

import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from threading import Event
from typing import IO, Any

from headwise.arrays import Log
from headwise.errors import InputError, UsageError, reading
from headwise.io import addresses
from headwise.io.clock import Sampler
from headwise.io.decoded import Decoded
from headwise.io.freshest import freshest
from headwise.io.video import Video, open_container

_SILENCE_S = 10.0  # after which a connection counts as lost
_RETRY_S = 0.5
_PROBE_US = "500000"  # FFmpeg would look at five seconds before giving a frame


class _Pipe:
    """FFmpeg's own reading would wait through Ctrl-C for as long as a pipe is silent."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.interrupted = file, False

    def read(self, size: int) -> bytes:
        try:
            return b"" if self.interrupted else self._file.read(size)
        except KeyboardInterrupt:  # which cannot be raised through FFmpeg
            self.interrupted = True
            return b""


def pipe_frames(source: str, fps: float | None, rate: float | None) -> Iterator[Decoded]:
    if source == "-" and sys.stdin.isatty():
        raise UsageError("- reads a video from standard input, but nothing is piped in")
    opened = sys.stdin.fileno() if source == "-" else source
    with reading(source, "a video"), open(opened, "rb", 0, closefd=source != "-") as file:
        pipe = _Pipe(file)
        try:
            given = file if file.seekable() else pipe  # as after `- < video.mp4`
            container = open_container(given, protocol_whitelist="none", analyzeduration=_PROBE_US)
            with Video(source, threads=1, container=container) as video:
                if "mov" in container.format.name and not _is_in_order(container):
                    raise InputError(
                        "is an MP4 with its index at the end, which a pipe cannot go back from; "
                        "name the file, or send Matroska or MPEG-TS"
                    )
                yield from video.frames(fps, rate)
        finally:
            if pipe.interrupted:  # and so not truncated
                raise KeyboardInterrupt


def _is_in_order(container: Any) -> bool:
    return all(stream.codec_context.pix_fmt for stream in container.streams.video)


def network_frames(
    address: str, fps: float | None, rate: float | None, notify: Log
) -> Iterator[Decoded]:
    """Every frame of a file on a server, or a camera's newest until the caller stops."""
    name = addresses.without_secrets(address)

    def connect() -> tuple[Video, bool]:
        with reading(name, "a stream"):
            container = _open(address)
        is_file = bool(container.duration or (container.size or 0) > 0)
        return Video(name, threads=1, container=container), is_file

    video, is_file = connect()
    if is_file:
        with video:
            yield from video.frames(fps, rate)
        return
    sampler = Sampler(rate)

    def frames(stop: Event) -> Iterator[Decoded]:
        every = _reconnecting(name, video, lambda: connect()[0], stop, notify)
        return (decoded for decoded in every if sampler.wants(decoded.time_s))

    yield from freshest(frames)


def _open(address: str) -> Any:
    kind = addresses.scheme(address) or ""
    settings = {"analyzeduration": _PROBE_US}
    if kind in ("rtsps", "https"):  # a wheel's FFmpeg may not know where this system's roots are
        roots = ssl.get_default_verify_paths().cafile
        settings |= {"tls_verify": "1"} | ({"ca_file": roots} if roots else {})
    if kind.startswith("rtsp"):
        settings |= {
            "protocol_whitelist": "tcp,udp,rtp,tls",
            "format_whitelist": "rtsp,mpegts",
            "rtsp_flags": "prefer_tcp",  # over UDP, a busy moment damages frames
            "allowed_media_types": "video",
        }
    else:
        settings["protocol_whitelist"] = "http,tcp" if kind == "http" else "https,tls,tcp,httpproxy"
    return open_container(kind + address[len(kind) :], _SILENCE_S, **settings)


def _reconnecting(
    name: str, video: Video | None, connect: Callable[[], Video], stop: Event, notify: Log
) -> Iterator[Decoded]:
    """Across a gap, times follow this computer's clock, and frame numbers leave room for it."""
    last, last_seen = None, 0.0
    while True:
        if video is not None:
            with video, suppress(InputError):
                frames = video.frames(None if video.has_times else video.rate)
                first, now = next(frames), time.monotonic()
                start_s, start_index = 0.0, 0
                if last is not None:
                    gap_s = now - last_seen
                    notify(f"{name}: is back; nothing was seen for {gap_s:.1f} s")
                    start_s = last.time_s + gap_s
                    start_index = last.index + max(round(gap_s * video.rate), 2)
                for decoded in chain([first], frames):
                    last_seen = time.monotonic()
                    time_s = start_s + (decoded.time_s if video.has_times else last_seen - now)
                    last = replace(decoded, index=start_index + decoded.index, time_s=time_s)
                    yield last
            if last is None:
                raise InputError(f"{name}: sent no frame that can be decoded")
            notify(f"{name}: was lost at {last.time_s:.1f} s; reconnecting")
        if stop.wait(_RETRY_S):
            return
        try:
            video = connect()
        except InputError:
            video = None
