"""Annotated copies of pictures and video."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from headwise.arrays import Array
from headwise.errors import InputError, UsageError, reading, require
from headwise.frame import Frame
from headwise.head import Head
from headwise.io.addresses import scheme
from headwise.io.clips import Clip
from headwise.io.files import replacing
from headwise.io.images import open_picture
from headwise.io.listing import ONLY_DEPTH_SUFFIXES
from headwise.reports.drawing import annotated

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")


class Annotations:
    """One input goes to the file named; any number go into the folder named."""

    def __init__(self, target: Path, clips: list[Clip]) -> None:
        inputs = {name: _suffixes(clip) for clip in clips for name in clip.sources}
        suffix = target.suffix.lower()
        if suffix and not target.is_dir():
            allowed = next(iter(inputs.values()), (suffix,))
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
        for name, allowed in inputs.items():
            plain = re.split("[?*]", name)[0][:200] if scheme(name) else name
            source = Path(plain.replace(":", "-"))
            keeps_suffix = allowed != _VIDEO_SUFFIXES and source.suffix.lower() in allowed
            suffix = source.suffix if keeps_suffix else allowed[0]
            stem, repeat = "frames" if source.stem in ("", "-") else source.stem, 1
            while (
                file := f"{stem}{f'-{repeat}' if repeat > 1 else ''}{suffix}"
            ).casefold() in taken:
                repeat += 1
            taken.add(file.casefold())
            self.paths[name] = target / file

    @contextmanager
    def writing(self, clip: Clip) -> Iterator[Callable[[Frame, list[Head]], None]]:
        """Takes each frame in order. A picture that cannot be drawn raises `InputError`."""
        if not clip.timed and not _is_stack(clip):
            yield self._save_still
            return
        with replacing(self.paths[clip.name]) as draft, ExitStack() as files:
            if clip.timed:
                require("av", "writing video")
                from headwise.reports.encoding import Encoder

                yield Encoder(draft, clip, files).write
            else:
                yield _page_writer(draft, files)

    def _save_still(self, frame: Frame, heads: list[Head]) -> None:
        drawn, profile = annotated(frame, heads), None
        if Path(frame.source).suffix.lower() not in ONLY_DEPTH_SUFFIXES:
            with reading(frame.source, "a picture"), open_picture(frame.source) as original:
                profile = original.info.get("icc_profile")
        is_rgb = profile and profile[16:20] == b"RGB "  # the copy is neither grey nor CMYK
        try:
            save_picture(drawn, self.paths[frame.source], profile if is_rgb else None)
        except (ValueError, OSError) as error:
            if getattr(error, "errno", None):  # the disk's fault, which every file would meet
                raise
            raise InputError(f"{frame.source}: its copy cannot be saved: {error}") from error


def save_picture(pixels: Array, path: Path, icc_profile: bytes | None = None) -> None:
    picture = require("PIL.Image", "saving a picture").fromarray(pixels)
    lossy = {"quality": 92} if path.suffix.lower() in (".jpg", ".jpeg", ".webp") else {}
    with replacing(path) as draft:
        picture.save(draft, icc_profile=icc_profile, **lossy)


def _is_stack(clip: Clip) -> bool:
    return not clip.timed and (clip.length or 0) > len(clip.stills)


def _suffixes(clip: Clip) -> tuple[str, ...]:
    """Those that can hold its annotated copy; the first is the default."""
    if clip.timed:
        return _VIDEO_SUFFIXES
    return (".tif", ".tiff") if _is_stack(clip) else PICTURE_SUFFIXES


def _page_writer(path: Path, files: ExitStack) -> Callable[[Frame, list[Head]], None]:
    from PIL import Image, TiffImagePlugin

    stack = TiffImagePlugin.AppendingTiffWriter(path, new=True)
    files.callback(io.BytesIO.close, stack)  # else Pillow closes it again, and prints an error
    files.enter_context(stack)

    def write(frame: Frame, heads: list[Head]) -> None:
        Image.fromarray(annotated(frame, heads)).save(stack, "TIFF")
        stack.newFrame()

    return write
