"""A video's sound, carried into its annotated copy."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from headwise.io.video import clock_for, is_broadcast, open_container

_COPIED = ("aac", "mp3", "ac3", "eac3", "alac")  # which MP4, MOV and Matroska all hold
_AAC_RATE = 48_000


class Sound:
    """Each track is copied, or made AAC. `origin_s` is the stamp of the video's first frame."""

    def __init__(self, source: Path, output: Any, origin_s: float) -> None:
        self._input = open_container(source)
        self._output, self._origin_s = output, origin_s
        tracks = [track for track in self._input.streams.audio if track.codec_context]
        self._copies = {track.index: self._copy_of(track) for track in tracks}
        self._packets = self._timed(tracks) if tracks else iter(())
        self._waiting: deque[tuple[float, Any]] = deque(maxlen=1)

    def close(self) -> None:
        self._input.close()

    def write_until(self, time_s: float) -> None:
        """Keeps pace with the frames, so that the muxer need hold neither back."""
        while True:
            if not self._waiting:
                if (following := next(self._packets, None)) is None:
                    return
                self._waiting.append(following)
            if self._waiting[0][0] > time_s:
                return
            self._output.mux(self._waiting.pop()[1])

    def _is_copied(self, track: Any) -> bool:
        name = track.codec_context.codec.canonical_name
        return name in _COPIED and not is_broadcast(self._input)

    def _copy_of(self, track: Any) -> Any:
        if self._is_copied(track):
            copy = self._output.add_stream_from_template(track)
        else:
            layout = {1: "mono", 6: "5.1"}.get(track.codec_context.channels, "stereo")
            copy = self._output.add_stream("aac", rate=_AAC_RATE, layout=layout)
        if track.language:
            copy.metadata["language"] = track.language
        return copy

    def _timed(self, tracks: list[Any]) -> Iterator[tuple[float, Any]]:
        """Packets for the output. The reader of the frames reports any damage."""
        clocks = {track.index: clock_for(self._input) for track in tracks}
        copied = {track.index for track in tracks if self._is_copied(track)}
        starts: dict[int, float] = {}
        converters = {index: _Converter(self._copies[index]) for index in clocks.keys() - copied}
        with suppress(av.FFmpegError):
            for packet in self._input.demux(*tracks):
                index, tick = packet.stream.index, packet.time_base
                stamp_s = None if packet.pts is None else float(packet.pts * tick)
                start_s = starts.setdefault(index, (stamp_s or 0.0) - self._origin_s)
                length_s = float((packet.duration or 0) * tick) if packet.size else 0.0
                time_s = start_s + clocks[index].tick(stamp_s, length_s)
                if index in converters:
                    yield from ((time_s, made) for made in converters[index].take(packet, time_s))
                elif packet.size and time_s + 2 * length_s >= 0:  # a decoder needs the one before
                    packet.pts = packet.dts = round(time_s / tick)
                    packet.stream = self._copies[index]
                    yield time_s, packet
        for converter in converters.values():
            yield from ((0.0, made) for made in converter.finish())


class _Converter:
    """Sound of any kind as AAC, with silence where the source has none."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._samples = stream, 0
        self._kind: object = None

    def take(self, packet: Any, time_s: float) -> Iterator[Any]:
        with suppress(av.FFmpegError):  # a bad packet is a moment of silence
            for frame in packet.decode() if time_s >= -0.02 else ():
                if (kind := (frame.format.name, frame.layout.name, frame.rate)) != self._kind:
                    layout = self._stream.codec_context.layout
                    self._kind, self._resampler = kind, av.AudioResampler("fltp", layout, _AAC_RATE)
                if time_s - self._samples / _AAC_RATE > (0.1 if self._samples else 0):
                    yield from self._silence(round(time_s * _AAC_RATE))
                frame.pts = None
                for resampled in self._resampler.resample(frame):
                    yield from self._encode(resampled)

    def finish(self) -> list[Any]:
        return list(self._stream.encode(None))

    def _silence(self, until: int) -> Iterator[Any]:
        while self._samples < until:
            samples = min(until - self._samples, _AAC_RATE)
            frame = av.AudioFrame("fltp", self._stream.codec_context.layout, samples)
            for plane in frame.planes:
                plane.update(bytes(plane.buffer_size))
            frame.sample_rate = _AAC_RATE
            yield from self._encode(frame)

    def _encode(self, frame: Any) -> list[Any]:
        frame.pts, frame.time_base = self._samples, Fraction(1, _AAC_RATE)
        self._samples += frame.samples
        return list(self._stream.encode(frame))
