"""Turn what a user names into clips: runs of frames that belong together."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, repeat
from pathlib import Path

from headwise.errors import InputError
from headwise.frame import Frame
from headwise.io import listing
from headwise.io.frames import Rig
from headwise.io.realsense import RECORDING_SUFFIXES, realsense_frames
from headwise.io.webcam import webcam_frames

Pair = tuple[Path | None, Path | None]
"""A picture and its depth; either may be absent."""


@dataclass
class Clip:
    """A video, a device, or a set of pictures. `read` yields an error in place of a bad frame."""

    name: str
    read: Callable[[], Iterator[Frame | InputError]]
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
    fps: float | None = None  # makes the pictures of one source a sequence
    colour: bool = False  # estimation needs only grey
    threads: int = 0  # for decoding; 0 lets FFmpeg choose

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
                if source and Path(source).is_dir():
                    yield from self._pictures(pictures)
            except InputError as error:
                yield error
        yield from self._pictures(pictures)

    def _parts(self, source: str | None) -> Iterator[Clip | Path]:
        if source is None:
            yield self.sequence([(None, path) for path in self._depth_files()])
        elif match := re.fullmatch(r"webcam(?::(\d+))?", source):
            yield Clip(source, partial(self._webcam, source, int(match[1] or 0)), live=True)
        elif source == "realsense":
            yield Clip(source, partial(realsense_frames, source, None), live=True, has_depth=True)
        elif source.lower().endswith(RECORDING_SUFFIXES):
            path = Path(source)
            yield Clip(source, partial(realsense_frames, source, path), [path], has_depth=True)
        else:
            for path in listing.expand(source):
                yield self.video(path) if listing.is_video(path) else path

    def _depth_files(self) -> list[Path]:
        return listing.depth_files(self.depth) if self.depth else []

    def _pictures(self, waiting: list[Path]) -> Iterator[Clip | InputError]:
        """Empties `waiting`."""
        paths, waiting[:] = waiting[:], []
        try:
            if paths and self.depth:
                depths = self._depth_files()
                resolved = {path.resolve() for path in depths}
                pictures = [path for path in paths if path.resolve() not in resolved]
                if not pictures:
                    raise InputError(f"{paths[0]}: is named as both the picture and the depth")
                paired = listing.pair_with_depth(pictures, depths)
                yield self.sequence(list(zip(pictures, paired, strict=True)))
            elif paths:
                only_depth = listing.ONLY_DEPTH_SUFFIXES
                yield self.sequence(
                    [(None, p) if p.suffix.lower() in only_depth else (p, None) for p in paths]
                )
        except InputError as error:
            yield error

    def sequence(self, pairs: list[Pair]) -> Clip:
        def read() -> Iterator[Frame | InputError]:
            for index, (picture, depth) in enumerate(pairs):
                moment = (index, index / self.fps) if self.fps else (0, None)
                try:
                    yield self.rig.frame(picture, depth, str(picture or depth), *moment)
                except InputError as error:
                    yield error

        files = [path for pair in pairs for path in pair if path]
        name = str(files[0] if len(pairs) == 1 else files[0].parent)
        has_depth = any(depth for _, depth in pairs)
        stills = [str(picture or depth) for picture, depth in pairs]
        return Clip(name, read, files, bool(self.fps), False, has_depth, len(pairs), stills)

    def video(self, path: Path) -> Clip:
        """Depth files go with the frames in order."""
        depths = self._depth_files()

        def read() -> Iterator[Frame]:
            from headwise.io.video import Video  # PyAV is slow to import

            with Video(path, self.colour, self.threads) as video:
                clip.length, count = video.length, 0
                paired = zip(video, chain(depths, repeat(None)), strict=False)
                for count, ((time_s, pixels), depth) in enumerate(paired, 1):
                    yield self.rig.frame(pixels, depth, clip.name, count - 1, time_s)
            if depths and count != len(depths):
                raise InputError(
                    f"{path}: has {count} frames but {len(depths)} depth files, "
                    "so they may have been paired wrongly"
                )

        clip = Clip(str(path), read, [path, *depths], has_depth=bool(depths))
        return clip

    def _webcam(self, source: str, number: int) -> Iterator[Frame]:
        for index, (time_s, pixels) in enumerate(webcam_frames(number)):
            yield self.rig.frame(pixels, None, source, index, time_s)
