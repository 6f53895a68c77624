"""Write gestures or events as they are found: to a table, or to a file for ELAN or BORIS."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from headwise.cli.videos import Videos
from headwise.errors import UsageError
from headwise.head import Head
from headwise.io.clips import Clip
from headwise.io.rows import Columns, Row
from headwise.io.tables import TABLE_SUFFIXES, NothingDoneError, open_table
from headwise.poses.provenance import Numbers, Provenance
from headwise.poses.table import PoseTable
from headwise.reports.coding import BORIS_SUFFIX, ELAN_SUFFIX, Mark, write_boris, write_elan

_SUFFIXES = (*TABLE_SUFFIXES, ELAN_SUFFIX, BORIS_SUFFIX)


class Watcher(Protocol):
    def update(self, heads: Iterable[Head], time_s: float) -> list[Any]: ...

    def finish(self) -> list[Any]: ...


def watch(
    videos: Videos,
    clip: Clip,
    start: Callable[[Numbers | None], Watcher],
    as_row: Callable[[str, Any], Row],
) -> Iterator[Row]:
    """A stream's rows as they happen, from a watcher made for its size. Ctrl-C ends it."""
    watcher = None
    with suppress(KeyboardInterrupt):
        for frame, heads, made_with in videos.frames(clip):
            if made_with and not watcher:  # it comes with the first head
                watcher = start(Provenance.parse(made_with).size)
            found = watcher.update(heads, frame.time_s or 0.0) if watcher else []
            yield from (as_row(clip.name, one) for one in found)
    yield from (as_row(clip.name, found) for found in (watcher.finish() if watcher else ()))


def write_marks(
    videos: Videos,
    output: Path | None,
    columns: Columns,
    recorded: Callable[[PoseTable], Iterable[Row]],
    live: Callable[[Clip], Iterable[Row]],
) -> None:
    if output and (output.suffix.lower() not in _SUFFIXES or output.is_dir()):
        raise UsageError(f"{output}: a result is a file that ends in {', '.join(_SUFFIXES)}")
    end, written = list(columns).index("end_s"), videos.columns(columns)

    def rows(video: PoseTable | Clip) -> Iterator[Row]:
        found = live(video) if isinstance(video, Clip) else recorded(video)
        # A file is read afterwards, and needs no word of an event that is still going on.
        return (row for row in found if row[end] is not None or not output)

    if output and output.suffix.lower() not in TABLE_SUFFIXES:
        if (video := _only(videos, output)) is not None:
            marks = [Mark.of(dict(zip(columns, row, strict=True))) for row in rows(video)]
            if isinstance(video, Clip) and videos.failures.messages and not marks:
                pass  # it could not be opened: leave an earlier result in place
            elif output.suffix.lower() == BORIS_SUFFIX:
                write_boris(output, marks)
            else:
                name = video.name if isinstance(video, Clip) else video["source"][0]
                write_elan(output, marks, videos.file_of(name, output))
    else:
        with open_table(output, written) as write:
            done = False
            for video in videos:
                failed = len(videos.failures.messages)
                for row in rows(video):
                    write(row[: len(written)])
                    sys.stdout.flush()
                    done = True
                done |= len(videos.failures.messages) == failed
            if not done:
                raise NothingDoneError
    videos.failures.exit()


def _only(videos: Videos, output: Path) -> PoseTable | Clip | None:
    each = iter(videos)
    first = next(each, None) if len(videos.clips) < 2 else None
    if len(videos.clips) > 1 or next(each, None) is not None:
        raise UsageError(f"{output}: a file for ELAN or BORIS is about one video; give only one")
    return first
