"""Annotated copies of pictures and video."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from headwise.arrays import Array
from headwise.errors import UsageError
from headwise.frame import Frame
from headwise.head import Head
from headwise.io.clips import Clip
from headwise.io.files import replacing
from headwise.reports.drawing import annotated

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
_TICK = Fraction(1, 90_000)


class Annotations:
    """One input goes to the file named; any number go into the folder named."""

    def __init__(self, target: Path, clips: list[Clip]) -> None:
        inputs = {name: clip.timed for clip in clips for name in clip.sources}
        suffix = target.suffix.lower()
        if suffix and not target.is_dir():
            allowed = _VIDEO_SUFFIXES if any(inputs.values()) else PICTURE_SUFFIXES
            if len(inputs) > 1:
                raise UsageError(
                    f"{target}: there are {len(inputs)} inputs; annotate into a folder"
                )
            if suffix not in allowed:
                raise UsageError(
                    f"{target}: this input needs a name that ends in {', '.join(allowed)}"
                )
            self.paths = dict.fromkeys(inputs, target)
            return
        self.paths, taken = {}, set()
        for name, timed in inputs.items():
            source = Path(name.replace(":", "-"))
            suffix = source.suffix if source.suffix.lower() in PICTURE_SUFFIXES else ".jpg"
            suffix, stem, repeat = ".mp4" if timed else suffix, source.stem or "frames", 1
            while (
                file := f"{stem}{f'-{repeat}' if repeat > 1 else ''}{suffix}"
            ).casefold() in taken:
                repeat += 1
            taken.add(file.casefold())
            self.paths[name] = target / file

    @contextmanager
    def writing(self, clip: Clip) -> Iterator[Callable[[Frame, list[Head]], None]]:
        if not clip.timed:
            yield lambda frame, heads: save_picture(
                annotated(frame, heads), self.paths[frame.source]
            )
            return
        with replacing(self.paths[clip.name]) as draft, ExitStack() as files:
            encoder = _Encoder(draft, files)
            yield lambda frame, heads: encoder.write(annotated(frame, heads), frame.time_s or 0.0)


def save_picture(pixels: Array, path: Path) -> None:
    from PIL import Image

    with replacing(path) as draft:
        Image.fromarray(pixels).save(draft, quality=92)


class _Encoder:
    """H.264 at the frames' own times. The file is opened by the first frame, which has the size."""

    def __init__(self, path: Path, files: ExitStack) -> None:
        self._path, self._files = path, files
        self._stream: Any = None
        self._tick = -90

    def write(self, pixels: Array, time_s: float) -> None:
        import av

        if self._stream is None:
            container = self._files.enter_context(av.open(f"file:{self._path}", "w"))
            self._stream = container.add_stream(
                "libx264", options={"crf": "20", "preset": "veryfast"}
            )
            codec = self._stream.codec_context
            # Colour at half resolution needs even sides.
            codec.height, codec.width = (side + side % 2 for side in pixels.shape[:2])
            codec.pix_fmt = "yuv420p"
            self._stream.time_base = codec.time_base = _TICK
            self._files.callback(lambda: container.mux(self._stream.encode(None)))
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        frame.pts = self._tick = max(round(time_s / _TICK), self._tick + 90)
        frame.time_base = _TICK
        self._stream.container.mux(self._stream.encode(frame))
