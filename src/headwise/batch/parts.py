"""Do one job, and keep its rows on disk. A part exists only once it is whole."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from headwise.batch.jobs import Job
from headwise.errors import InputError
from headwise.estimation.estimator import Estimator
from headwise.io.clips import Reader
from headwise.io.files import replacing
from headwise.io.rows import Layout, Row, printable
from headwise.recording.loop import process
from headwise.recording.settings import Settings


@lru_cache(maxsize=1)
def _estimator(settings: Settings, fingerprint: str) -> Estimator:
    return settings.estimator()


@dataclass(frozen=True)
class Parts:
    folder: Path
    settings: Settings
    layout: Layout

    def _path(self, job: Job, suffix: str) -> Path:
        return self.folder / f"{job.key}.{suffix}"

    def is_done(self, job: Job) -> bool:
        return self._path(job, "done").exists() and self._path(job, "rows").exists()

    def failures(self, job: Job) -> list[tuple[str, str]]:
        """(file, cause) for each input of a finished job that could not be read in full."""
        return [(file, cause) for file, cause in json.loads(self._path(job, "done").read_bytes())]

    def rows(self, job: Job) -> Iterator[Row]:
        with self._path(job, "rows").open("rb") as file:
            yield from map(json.loads, file)

    def compute(self, job: Job) -> None:
        settings, failures = self.settings, []
        estimator = _estimator(settings, settings.fingerprint)
        reader = Reader(settings.rig, threads=1)
        with replacing(self._path(job, "rows"), durable=True) as draft, draft.open("w") as file:
            for name in job.names:
                path, errors = job.root / job.folder / name, list[InputError]()
                source = Path(job.folder, name).as_posix()
                clip = reader.video(path) if job.is_video else reader.sequence([(path, None)])
                for result in process(clip, estimator, settings, errors.append):
                    for row in result.rows(self.layout):
                        row[0] = printable(source)
                        file.write(json.dumps(row) + "\n")
                failures += [(source, str(error).removeprefix(f"{path}: ")) for error in errors]
        with replacing(self._path(job, "done"), durable=True) as draft:
            draft.write_text(json.dumps(failures))
