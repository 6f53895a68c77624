"""The poses behind what a user names: videos, streams, saved tables, and folders of them."""

import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from headwise.analysis.rows import without_names
from headwise.cli.console import Failures, complain, progress_of
from headwise.cli.inputs import protect
from headwise.errors import InputError, UsageError
from headwise.estimation.estimator import Estimator
from headwise.io import addresses, listing
from headwise.io.clips import Clip
from headwise.io.rows import Columns, Layout
from headwise.poses.people import given_names
from headwise.poses.reading import NotPosesError, has_names, is_table, read_table
from headwise.poses.table import PoseTable, TableBuilder
from headwise.recording.loop import FrameResult, process
from headwise.recording.settings import Settings
from headwise.recording.sources import gather


class Videos:
    """Iterating gives a pose table for each table and video, and the `Clip` of each stream."""

    def __init__(self, sources: list[str], settings: Settings, depth: str | None = None) -> None:
        self.failures, self._settings = Failures(), settings
        self.latest_table: Path | None = None  # where the poses last given were read from
        self._tables: list[Path] = []
        self._found: set[Path] = set()  # in a folder, where not every table is of poses
        others = []
        for source in sources:
            searched = os.path.isdir(source) and not depth
            inside = list(_search(source)) if searched else []
            if settings.fps and not any(map(listing.is_video, inside)):
                inside = []  # it holds frames
            self._found.update(inside)
            for name in list(map(str, inside)) or [source]:
                if is_table(name) and not addresses.scheme(name):
                    self._tables.append(Path(name))
                else:
                    others.append(name)
        self.clips: list[Clip] = []
        if others or not self._tables:
            self.clips = gather(settings.reader(depth, notify=complain), others, self.failures)
        elif depth or settings != Settings():
            raise UsageError(
                "a table's poses are already made: give the options that make them to `estimate`"
            )
        if still := next((clip for clip in self.clips if not clip.timed), None):
            raise UsageError(f"{still.name}: is not a video; give --fps for a folder of frames")

    def columns(self, with_names: Columns) -> Columns:
        """Those of a result: it has names only if one of the tables does."""
        return with_names if any(map(has_names, self._tables)) else without_names(with_names)

    def protect(self, outputs: Iterable[Path | None], others: Iterable[Path | None]) -> None:
        outputs = list(outputs)
        earlier = {path.resolve() for path in outputs if path}
        # An earlier result in a searched folder is no input, unless it holds poses.
        tables = [t for t in self._tables if t.resolve() in earlier and self._holds_poses(t)]
        protect(outputs, self.clips, [*tables, *others, Path(self._settings.model)])

    def _holds_poses(self, path: Path) -> bool:
        with suppress(InputError):
            return self._read(path) is not None
        return True

    def _read(self, path: Path) -> PoseTable | None:
        try:
            return read_table(path)
        except NotPosesError:
            if path in self._found:
                return None
            raise

    def __iter__(self) -> Iterator[PoseTable | Clip]:
        tabled: set[Path] = set()
        given = False
        for path, name, source in self._saved():
            # `batch` names a video from the top of the study, and `estimate` as it was given.
            tabled |= {(base / name).resolve() for base in (Path(), *path.parents)}
            given, self.latest_table = True, path
            yield source
        self.latest_table = None
        for clip in self.clips:
            if Path(clip.name) in self._found and Path(clip.name).resolve() in tabled:
                continue
            given = True
            if clip.live:
                yield clip
            elif len(poses := self.tracked(clip)):
                yield poses
        if not given and not self.failures.messages:
            self.failures(InputError("found no video, and no table of poses from one"))

    def _saved(self) -> Iterator[tuple[Path, str, PoseTable]]:
        known: dict[tuple[str, int], tuple[Path, object]] = {}
        for path in self._tables:
            try:
                table = self._read(path)
                if table is not None and not table.timed and path not in self._found:
                    raise InputError(f"{path}: holds no video; `estimate` takes --fps for frames")
            except InputError as error:
                self.failures(error)
                continue
            for name, source in table.by_source().items() if table else ():
                # A folder may hold one video's poses in two formats.
                content = name, zlib.crc32(np.nan_to_num(source["yaw"]).tobytes())
                people = zlib.crc32(source["track_id"].tobytes()), given_names(source)
                if source.timed and not (path in self._found and content in known):
                    known[content] = path, people
                    yield path, name, source
                elif source.timed and known[content][1] != people:
                    self.failures(
                        InputError(
                            f"{path}: has the poses of {known[content][0]} under other ids or "
                            "names, and was left out; keep one of the two in the folder"
                        )
                    )

    @cached_property
    def _estimator(self) -> Estimator:
        return self._settings.estimator()

    def frames(self, clip: Clip) -> Iterator[FrameResult]:
        progress = progress_of(clip, clip.live and sys.stdout.isatty())
        return process(clip, self._estimator, self._settings, self.failures, progress)

    def tracked(self, clip: Clip) -> PoseTable:
        """The table that `estimate` would write. Ctrl-C is how a stream ends."""
        layout = Layout()
        builder = TableBuilder(layout.columns)
        with suppress(KeyboardInterrupt) if clip.live else nullcontext():
            for result in self.frames(clip):
                builder.extend([clip.name, *row[1:]] for row in result.rows(layout))
        return builder.table()

    def file_of(self, name: str, output: Path) -> Path | None:
        """Where a source's video is, or should be put; None for a stream or a folder of frames."""
        if not listing.is_video(Path(name)) or addresses.scheme(name):
            return None
        near = [*self._tables, output]
        beside = [folder / name for file in near for folder in file.absolute().parents]
        return next(filter(os.path.isfile, [Path(name), *beside]), Path(name))


def _search(folder: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            (f for f in folders if not listing.is_stray(f)), key=listing.natural_key
        )
        for name in sorted(names, key=listing.natural_key):
            if not listing.is_stray(name) and (is_table(name) or listing.is_video(Path(name))):
                yield Path(parent, name)
