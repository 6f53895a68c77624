"""Turn what a user names into clips: runs of frames that belong together."""

import math
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from headwise.arrays import Array, Log, silent
from headwise.errors import InputError, UsageError, reading, require
from headwise.frame import Frame
from headwise.io import addresses, listing
from headwise.io.ahead import read_ahead
from headwise.io.backlog import Read, with_pictures
from headwise.io.clock import Sampler
from headwise.io.frames import Rig
from headwise.io.images import count_frames, read_stills
from headwise.io.numbering import frame_times
from headwise.io.realsense import RECORDING_SUFFIXES, realsense_frames
from headwise.io.webcam import webcam_frames

if TYPE_CHECKING:
    from headwise.io.decoded import Decoded

type Pair = tuple[Path | None, Path | None]
"""A picture and its depth; either may be absent."""


class _Moment(NamedTuple):
    number: int
    time_s: float | None
    pixels: Array
    colour: Callable[[], Array] | None = None
    picture: Callable[[], Any] | None = None


@dataclass
class Clip:
    """A video, a device, or a set of pictures. `read` yields an error in place of a bad frame."""

    name: str
    read: Read
    files: list[Path] = field(default_factory=list)
    timed: bool = True  # frames follow each other, so heads are tracked
    live: bool = False
    has_depth: bool = False
    length: int | None = None
    stills: list[str] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        """What is annotated on its own: the whole clip, or each still."""
        return [self.name] if self.timed else self.stills


@dataclass(frozen=True)
class Reader:
    rig: Rig = Rig()
    depth: str | None = None  # a file, folder or pattern
    fps: float | None = None  # times what has no times: pictures, stacks and bare streams
    colour: bool = False  # every frame has a `picture`; estimation gets the same pixels either way
    threads: int = 0  # for decoding; 0 lets FFmpeg choose, and with 1 nothing is read ahead
    rate: float | None = None  # the most frames to read in a second of video
    notify: Log = silent  # hears when a camera is lost, and when it is back

    def __post_init__(self) -> None:
        for name, value in (("fps", self.fps), ("rate", self.rate)):
            if value is not None and not 0 < value <= 1e6:
                raise UsageError(f"{name} is a positive number of frames a second, got {value}")

    def clips(self, sources: list[str]) -> Iterator[Clip | InputError]:
        """With no sources, the depth alone."""
        pictures: list[Path] = []
        for source in sources or [None]:  # type: ignore[list-item]
            try:
                for part in self._parts(source):
                    if isinstance(part, Clip):
                        yield from self._pictures(pictures)
                        yield part
                    elif not listing.is_stray(part.name) or len(sources) == 1:
                        pictures.append(part)
                if source and os.path.isdir(source):
                    yield from self._pictures(pictures)
            except InputError as error:
                yield error
        yield from self._pictures(pictures)

    def _parts(self, source: str | None) -> Iterator[Clip | Path]:
        if source is None:
            yield self.sequence([(None, path) for path in self._depth_files()])
        elif match := re.fullmatch(r"webcam(?::(\d+))?", source):
            yield self._live(source, partial(self._webcam, int(match[1] or 0)))
        elif addresses.scheme(source) or addresses.is_pipe(source):
            yield self._stream(source)
        elif source == "realsense":
            yield self._realsense(source, None)
        elif source.lower().endswith(RECORDING_SUFFIXES):
            yield self._realsense(source, Path(source))
        else:
            for path in listing.expand(source):
                yield self.video(path) if listing.is_video(path) else self._stack(path) or path

    def _depth_files(self) -> list[Path]:
        return listing.depth_files(self.depth) if self.depth else []

    def _pictures(self, waiting: list[Path]) -> Iterator[Clip | InputError]:
        """Empties `waiting`."""
        paths, waiting[:] = waiting[:], []
        try:
            if paths and self.depth:
                yield self.sequence(listing.with_depth(paths, self.depth))
            elif paths:
                only_depth = listing.ONLY_DEPTH_SUFFIXES
                yield self.sequence(
                    [(None, p) if p.suffix.lower() in only_depth else (p, None) for p in paths]
                )
        except InputError as error:
            yield error

    def sequence(self, pairs: list[Pair]) -> Clip:
        """Stills, or with `fps` the frames of one video."""
        named = [picture or depth or Path() for picture, depth in pairs]

        def stills() -> Generator[Frame | InputError]:
            for (picture, depth), name in zip(pairs, map(str, named), strict=True):
                try:
                    if picture and not depth:
                        yield from self._frames(name, self._pages(picture))
                    else:
                        yield self.rig.frame(picture, depth, name)
                except InputError as error:
                    yield error

        def frames(fps: float) -> Generator[Frame | InputError]:
            times, sampler, rig = frame_times(named, fps), Sampler(self.rate), self.rig
            for index, place in enumerate(sorted(range(len(pairs)), key=times.__getitem__)):
                try:
                    if sampler.wants(times[place]):
                        frame = rig.frame(*pairs[place], str(named[place]), index, times[place])
                        rig = rig if frame.image is None else rig.sized_for(frame.image)
                        yield frame
                except InputError as error:
                    yield error

        files = [path for pair in pairs for path in pair if path]
        return Clip(
            str(files[0] if len(pairs) == 1 else files[0].parent),
            self._drawable(self._ahead(partial(frames, self.fps) if self.fps else stills, 1)),
            files,
            timed=bool(self.fps),
            has_depth=any(depth for _, depth in pairs),
            length=None if self.fps and self.rate else len(pairs),
            stills=list(map(str, named)),
        )

    def video(self, path: Path) -> Clip:
        """Depth files go with the frames in order."""

        def moments() -> Iterator[_Moment]:
            _require_av()
            from headwise.io.video import Video

            with Video(path, threads=self.threads) as video:
                share = min((self.rate or math.inf) / video.rate, 1)
                clip.length = video.length and math.ceil(video.length * share)
                yield from self._decoded(clip.name, video.frames(self.fps, self.rate))

        clip = self._file(path, moments)
        return clip

    def _stack(self, path: Path) -> Clip | None:
        """A picture file that holds several frames."""
        length, is_animation = count_frames(path)
        if length == 1:
            return None
        clip = self._file(path, partial(self._pages, path))
        timed = is_animation or bool(self.fps)
        return replace(clip, timed=timed, length=length, stills=[clip.name])

    def _file(self, path: Path, moments: Callable[[], Iterator[_Moment]]) -> Clip:
        depths = self._depth_files()
        read = self._drawable(self._ahead(lambda: self._frames(str(path), moments(), depths), 4))
        return Clip(str(path), read, [path, *depths], has_depth=bool(depths))

    def _stream(self, source: str) -> Clip:
        name, scheme = addresses.without_secrets(source), addresses.scheme(source)
        if scheme and scheme not in addresses.SCHEMES:
            raise InputError(f"{name}: an address starts with {', '.join(addresses.SCHEMES)}")

        def moments() -> Iterator[_Moment]:
            _require_av()
            from headwise.io import streams

            if scheme:
                frames = streams.network_frames(source, self.fps, self.rate, self.notify)
            else:
                frames = streams.pipe_frames(source, self.fps, self.rate)
            return self._decoded(name, frames)

        return self._live(name, moments)

    def _live(self, name: str, moments: Callable[[], Iterator[_Moment]]) -> Clip:
        if self.depth:
            raise UsageError(f"{name}: --depth goes with files, not with a camera or a stream")
        return Clip(name, self._drawable(lambda: self._frames(name, moments())), live=True)

    def _realsense(self, source: str, recording: Path | None) -> Clip:
        if self.rig != Rig() or self.depth or self.fps:
            raise UsageError(f"{source}: has its own cameras, depth, units and times; give none")

        def read() -> Iterator[Frame]:
            sampler = Sampler(self.rate)
            return (f for f in realsense_frames(source, recording) if sampler.wants(f.time_s))

        files = [recording] if recording else []
        return Clip(source, self._drawable(read), files, live=not recording, has_depth=True)

    def _ahead(self, read: Callable[[], Generator[Frame | InputError]], count: int) -> Read:
        return read if self.threads == 1 else partial(read_ahead, read, count)

    def _drawable(self, read: Read) -> Read:
        return partial(with_pictures, read) if self.colour else read

    def _frames(
        self, name: str, moments: Iterable[_Moment], depths: list[Path] | None = None
    ) -> Generator[Frame | InputError]:
        rig, index = self.rig, -1
        for index, time_s, pixels, colour, picture in moments:
            with reading(name, "a video"):
                rig = rig.sized_for(pixels)
            depth = depths[index] if depths and index < len(depths) else None
            try:
                frame = rig.frame(pixels, depth, name, index, time_s)
            except InputError as error:
                if depth is None:
                    raise
                frame = rig.frame(pixels, None, name, index, time_s)
                yield error  # a bad depth file costs only itself
            yield replace(frame, colour=colour, picture=picture) if colour else frame
        if depths and (index >= len(depths) or (index + 1 < len(depths) and not self.rate)):
            raise InputError(
                f"{name}: has {index + 1} frames but {len(depths)} depth files, "
                "so they may have been paired wrongly"
            )

    def _decoded(self, name: str, frames: Iterable[Decoded]) -> Iterator[_Moment]:
        for decoded in frames:
            with reading(name, "a video"):
                grey = decoded.grey()
            picture = decoded.itself if self.colour else None
            yield _Moment(decoded.index, decoded.time_s, grey, decoded.rgb, picture)

    def _pages(self, path: Path) -> Iterator[_Moment]:
        sampler = Sampler(self.rate)
        for index, (pixels, colour, time_s) in enumerate(read_stills(path)):
            if self.fps and time_s is None:
                time_s = index / self.fps
            elif self.fps and time_s and index == 1 and abs(time_s * self.fps - 1) > 0.05:
                raise InputError(f"{path}: is an animation with its own times; leave out --fps")
            if sampler.wants(time_s):
                yield _Moment(index, time_s, pixels, colour)

    def _webcam(self, number: int) -> Iterator[_Moment]:
        sampler = Sampler(self.rate)
        for index, (time_s, pixels) in enumerate(webcam_frames(number)):
            if sampler.wants(time_s):
                yield _Moment(index, time_s, pixels)


def _require_av() -> None:
    """PyAV is slow to import, so it waits for the first video."""
    require("av", "reading video")
