"""Do one job, and keep its rows on disk. A part exists only once it is whole."""

import errno
import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from headwise.batch.jobs import Job
from headwise.errors import InputError, describe
from headwise.estimation.estimator import Estimator
from headwise.io.files import replacing
from headwise.io.rows import Columns, Layout, Row, printable
from headwise.poses.table import PoseTable
from headwise.recording.loop import process
from headwise.recording.settings import Settings

Failure = tuple[str, str]
"""A file, and why it could not be read in full."""

# What the system says when a drive is away or busy. Readers pass its words on.
_SYSTEM_ERRORS = ("MemoryError", *(os.strerror(n) for n in errno.errorcode if n != errno.EINVAL))


@dataclass(frozen=True)
class Analysis:
    """A further table, made by the workers from each video's poses.

    Attributes:
        name: such as `gestures`.
        columns: of the table.
        rows: from one video's poses, which include the raw angles. It must pickle.
        options: any text that changes whenever the rows of the same poses could.
        per_video: a table for each video, and not one for the whole study.
    """

    name: str
    columns: Columns
    rows: Callable[[PoseTable], Iterable[Row]]
    options: str = ""
    per_video: bool = False

    @property
    def key(self) -> str:
        about = (self.name, list(self.columns), self.options)
        return hashlib.sha256(ascii(about).encode()).hexdigest()[:12]


@lru_cache(maxsize=1)
def _estimator(settings: Settings, fingerprint: str) -> Estimator:
    return settings.estimator()


@dataclass(frozen=True)
class Parts:
    """The raw angles are always kept, so that asking for them or for an analysis redoes nothing."""

    folder: Path
    settings: Settings
    analyses: tuple[Analysis, ...] = ()

    LAYOUT = Layout(raw=True)

    def _path(self, job: Job, suffix: str) -> Path:
        return self.folder / f"{job.key}.{suffix}"

    def has_poses(self, job: Job) -> bool:
        return self._path(job, "done").exists() and self._path(job, "rows").exists()

    def _missing(self, job: Job) -> list[Analysis]:
        wanted = self.analyses if job.is_video else ()
        return [a for a in wanted if not self._path(job, f"{a.key}.rows").exists()]

    def is_done(self, job: Job) -> bool:
        return self.has_poses(job) and not self._missing(job)

    def failures(self, job: Job) -> list[Failure]:
        return [(file, cause) for file, cause in json.loads(self._path(job, "done").read_bytes())]

    def forget_read_errors(self, job: Job) -> None:
        """A damaged file stays damaged until it changes, but a drive comes back."""
        causes = [cause for _, cause in self.failures(job)] if self.has_poses(job) else []
        if any(text.casefold() in cause.casefold() for cause in causes for text in _SYSTEM_ERRORS):
            self._path(job, "done").unlink()

    def forget_all_but(self, jobs: list[Job]) -> None:
        keys = {job.key for job in jobs}
        for path in self.folder.glob("*"):
            if path.name.partition(".")[0] not in keys and path.suffix in (".rows", ".done"):
                path.unlink(missing_ok=True)

    def rows(self, job: Job, analysis: Analysis | None = None) -> Iterator[Row]:
        with self._path(job, f"{analysis.key}.rows" if analysis else "rows").open("rb") as file:
            yield from map(json.loads, file)

    def compute(self, job: Job) -> None:
        if not self.has_poses(job):
            for outdated in self.folder.glob(f"{job.key}.*.rows") if job.is_video else ():
                outdated.unlink()
            failures: list[Failure] = []
            self._write(job, "rows", self._poses(job, failures))
            with replacing(self._path(job, "done"), durable=True) as draft:
                draft.write_text(json.dumps(failures))
        if missing := self._missing(job):
            poses = PoseTable.from_rows(self.LAYOUT.columns, self.rows(job))
            for analysis in missing:
                self._write(job, f"{analysis.key}.rows", analysis.rows(poses) if poses else ())

    def _write(self, job: Job, suffix: str, rows: Iterable[Row]) -> None:
        with replacing(self._path(job, suffix), durable=True) as draft, draft.open("w") as file:
            file.writelines(json.dumps(row, default=lambda n: n.item()) + "\n" for row in rows)

    def _poses(self, job: Job, failures: list[Failure]) -> Iterator[Row]:
        settings = self.settings
        estimator = _estimator(settings, settings.fingerprint)
        reader = settings.reader(threads=1)
        for name in job.names:
            path, errors = job.root / job.folder / name, list[InputError]()
            source = Path(job.folder, name).as_posix()
            if cause := _why_not_a_file(path):
                failures.append((source, cause))
                continue
            for clip in reader.clips([str(path)]):
                if isinstance(clip, InputError):
                    errors.append(clip)
                    continue
                for result in process(clip, estimator, settings, errors.append):
                    for row in result.rows(self.LAYOUT):
                        yield [printable(source), *row[1:]]
            failures += [(source, str(error).removeprefix(f"{path}: ")) for error in errors]


def _why_not_a_file(path: Path) -> str | None:
    """Reading a pipe would wait for ever."""
    try:
        return None if stat.S_ISREG(path.stat().st_mode) else "is not a plain file"
    except OSError as error:
        return describe(error)
