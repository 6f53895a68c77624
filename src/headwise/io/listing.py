"""Which files a path, folder or pattern stands for, and which depth goes with which picture."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from headwise.errors import InputError, reading
from headwise.io.numbering import in_frame_order


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


IMAGE_SUFFIXES = _suffixes(
    "jpg jpeg jpe jfif mpo png apng webp tif tiff bmp pgm ppm pnm avif avifs heic heif hif jp2 j2k"
)
VIDEO_SUFFIXES = _suffixes(
    "mp4 m4v mov qt 3gp 3gpp 3g2 f4v mj2 mkv webm avi divx amv gif mpg mpeg mpe m1v m2v m2p vob "
    "vro ts mts m2t m2ts tod wmv asf wtv flv ogv ogm rm rmvb mxf dv dav nut ivf y4m "
    "h264 264 h265 265 hevc mjpeg mjpg"
)
SINGLE_FRAME_SUFFIXES = _suffixes("jpg jpeg jpe jfif mpo bmp pgm ppm pnm jp2 j2k bin npy")
ONLY_DEPTH_SUFFIXES = frozenset((".bin", ".npy"))
DEPTH_SUFFIXES = ONLY_DEPTH_SUFFIXES | {".png", ".tif", ".tiff", ".pgm"}
MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
_KIND_WORDS = re.compile(r"rgb|colou?r|depth|infrared|image|img|frame|(?<![a-z])(ir|d|c)(?![a-z])")


def natural_key(name: str) -> list[str | int]:
    """Sorts frame 2 before frame 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def is_stray(name: str) -> bool:
    """Hidden files, and what macOS and network drives leave beside users' own."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def chosen(names: Iterable[str], suffixes: frozenset[str]) -> list[str]:
    wanted = (
        name
        for name in names
        if os.path.splitext(name)[1].lower() in suffixes and not is_stray(os.path.basename(name))
    )
    return sorted(sorted(wanted), key=natural_key)


def passed_over(names: Iterable[str]) -> Counter[str]:
    """How many files of each suffix are neither pictures nor videos; strays are not counted."""
    suffixes = (Path(name).suffix.lower() for name in names if not is_stray(Path(name).name))
    return Counter(suffix or "no suffix" for suffix in suffixes if suffix not in MEDIA_SUFFIXES)


def expand(source: str, suffixes: frozenset[str] = MEDIA_SUFFIXES) -> list[Path]:
    """A file itself, a folder's own files, or a pattern's matches."""
    if os.path.isdir(source):
        with reading(source, "a folder"), os.scandir(source) as entries:
            names = chosen((entry.path for entry in entries if not entry.is_dir()), suffixes)
    elif os.path.exists(source):
        return [Path(source)]
    elif glob.has_magic(source):
        names = chosen(filter(os.path.isfile, glob.iglob(source, recursive=True)), suffixes)
    else:
        raise InputError(f"{source}: no such file or folder")
    if not names:
        raise InputError(f"{source}: holds no file that headwise reads")
    return [Path(name) for name in names]


def named_as_depth(path: Path) -> bool:
    return path.suffix.lower() in ONLY_DEPTH_SUFFIXES or "depth" in path.stem.lower()


def depth_files(source: str) -> list[Path]:
    """Where pictures and depth share a folder, their names tell them apart."""
    files = expand(source, DEPTH_SUFFIXES)
    return in_frame_order([path for path in files if named_as_depth(path)] or files)


def frame_name(path: Path) -> tuple[str | int, ...]:
    """The same for `frame_0007_rgb.png`, `7.jpg` and `depth-007.npy`."""
    # The zeros of 1.033 matter, so a fraction that starts with one stays text.
    words = re.findall(
        r"(?<=[0-9])\.0[0-9]+|[0-9]+|[^\W0-9_]+", _KIND_WORDS.sub(" ", path.stem.casefold())
    )
    return tuple(int(word) if word.isascii() and word.isdigit() else word for word in words)


def with_depth(paths: list[Path], source: str) -> list[tuple[Path | None, Path | None]]:
    """The pictures among `paths`, each with its depth from a file, folder or pattern."""
    depths = depth_files(source)
    resolved = {path.resolve() for path in depths}
    pictures = [path for path in paths if path.resolve() not in resolved]
    if not pictures:
        raise InputError(f"{paths[0]}: is named as both the picture and the depth")
    if len(pictures) == 1 and os.path.isfile(source):  # the user has paired them
        return [(pictures[0], depths[0])]
    return list(zip(pictures, pair_with_depth(pictures, depths), strict=True))


def pair_with_depth(pictures: list[Path], depths: list[Path]) -> list[Path | None]:
    """The depth file of each picture; None where a camera dropped that frame."""
    for files in (pictures, depths):
        seen: dict[tuple[str | int, ...], Path] = {}
        for path in files:
            if (first := seen.setdefault(frame_name(path), path)) != path:
                raise InputError(
                    f"{first} and {path} name the same frame, so depth cannot be paired"
                )
    paired = [seen.get(frame_name(path)) for path in pictures]
    if not any(paired):
        raise InputError(f"{pictures[0]}: no depth file shares a frame name, such as {depths[0]}")
    return paired
