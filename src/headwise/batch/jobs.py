"""Split a tree into jobs. A job's key changes whenever its result could."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from headwise.errors import describe
from headwise.io.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES, chosen, is_stray, natural_key

_PHOTOS_A_JOB = 128


@dataclass(frozen=True)
class Job:
    """One video, or some photos of one folder."""

    root: Path
    folder: str  # relative to the root
    names: tuple[str, ...]
    is_video: bool
    key: str
    sizes: tuple[int | None, ...]

    @classmethod
    def make(cls, root: Path, folder: str, names: list[str], is_video: bool, salt: str) -> Job:
        states = [(name, _state(os.path.join(root, folder, name))) for name in names]
        key = hashlib.sha256(ascii((salt, folder, states)).encode()).hexdigest()[:32]
        sizes = tuple(state[0] if state else None for _, state in states)
        return cls(root, folder, tuple(names), is_video, key, sizes)

    @property
    def inputs(self) -> list[str]:
        """Without their times, which copying a study changes."""
        names = (Path(self.folder, name).as_posix() for name in self.names)
        return [f"{size} {name}" for size, name in zip(self.sizes, names, strict=True)]

    @property
    def result_name(self) -> str:
        """Where its rows go in a folder of results, less the table's suffix."""
        return Path(self.folder, self.names[0] if self.is_video else "photos").as_posix()

    def singly(self, salt: str) -> list[Job]:
        return [
            Job.make(self.root, self.folder, [name], self.is_video, salt) for name in self.names
        ]


def _state(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None  # the job reports it
    return status.st_size, status.st_mtime_ns, status.st_mode


def plan(
    root: Path,
    salt: str,
    on_error: Callable[[str, str], None],
    on_folder: Callable[[str, list[str]], None],
) -> Iterator[Job]:
    """`on_folder` is shown each folder and the names of all its files."""
    visited = set()
    for folder, folders, files in os.walk(
        root, onerror=lambda error: on_error(error.filename, describe(error)), followlinks=True
    ):
        if (real := os.path.realpath(folder)) in visited:  # a link back into the tree
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if not is_stray(name)), key=natural_key)
        on_folder(folder, files)
        relative, photos = os.path.relpath(folder, root), []
        for name in chosen(files, IMAGE_SUFFIXES):
            photos.append(name)
            # Names decide where a job ends, so a new photo disturbs only its own job.
            if (
                zlib.crc32(os.fsencode(name)) % _PHOTOS_A_JOB == 0
                or len(photos) == 4 * _PHOTOS_A_JOB
            ):
                yield Job.make(root, relative, photos, False, salt)
                photos = []
        if photos:
            yield Job.make(root, relative, photos, False, salt)
        for name in chosen(files, VIDEO_SUFFIXES):
            yield Job.make(root, relative, [name], True, salt)
