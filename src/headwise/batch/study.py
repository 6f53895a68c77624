"""Run the jobs that are not done yet, and publish their rows as tables."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from headwise.batch.jobs import Job, plan
from headwise.batch.parts import Parts
from headwise.batch.runners import Runner
from headwise.errors import InputError, UsageError
from headwise.io.files import partial_name, replacing
from headwise.io.rows import Layout, printable
from headwise.io.tables import TABLE_SUFFIXES, open_table
from headwise.recording.settings import Settings


@dataclass
class Summary:
    files: int = 0
    reused: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)


class Study:
    """`output` is one table, or a folder that mirrors the tree with a table for each video."""

    def __init__(
        self,
        root: Path,
        output: Path,
        settings: Settings,
        suffix: str = ".csv",
        layout: Layout = Layout(),
    ) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: is not a folder")
        self._root, self._output, self._suffix = root.absolute(), output.absolute(), suffix
        self._one_table = output.suffix.lower() in TABLE_SUFFIXES and not output.is_dir()
        if self._one_table:
            folder = self._output.with_name(f".{output.name}.parts")
            self.failures_path = output.with_name(f"{output.stem}.failures.csv")
        elif output.is_file():
            raise UsageError(
                f"{output}: expected a folder, or a file in {', '.join(TABLE_SUFFIXES)}"
            )
        else:
            folder, self.failures_path = self._output / ".headwise-parts", output / "failures.csv"
        self._parts = Parts(folder, settings, layout)
        self._stamps: set[str] = set()

    def run(self, runner: Runner, progress: Callable[[int, int], None]) -> Summary:
        summary, parts, salt = (
            Summary(),
            self._parts,
            f"{self._parts.settings.fingerprint} {self._parts.layout}",
        )
        jobs = list(plan(self._root, salt, lambda *failure: summary.failures.append(failure)))
        if not jobs:
            raise InputError(f"{self._root}: holds no video or photo")
        summary.files = sum(len(job.names) for job in jobs)
        done = summary.reused = sum(len(job.names) for job in jobs if parts.is_done(job))
        crashed: dict[str, str] = {}
        for last_chance in (False, True):
            waiting, retry = [job for job in jobs if not parts.is_done(job)], set()
            # Videos first, so that no core starts a long one when the others have finished.
            waiting.sort(key=lambda job: not job.is_video)
            progress(done, summary.files)
            for job, cause in runner(parts.compute, waiting) if waiting else ():
                if cause and not last_chance:
                    retry.add(job.key)
                    continue
                if cause:
                    crashed[job.key] = cause
                elif job.is_video and not self._one_table:
                    self._publish(job.result_name, [job])
                done += len(job.names)
                progress(done, summary.files)
            # One photo at a time, so that a photo which kills its worker costs only itself.
            jobs = [
                one for job in jobs for one in (job.singly(salt) if job.key in retry else [job])
            ]

        tables: dict[Path, list[Job]] = defaultdict(list)
        for job in jobs:
            tables[Path() if self._one_table else job.result_name].append(job)
            if job.key in crashed:
                summary.failures.append(
                    (Path(job.folder, job.names[0]).as_posix(), crashed[job.key])
                )
            else:
                summary.failures += parts.failures(job)
        for name, members in tables.items():
            self._publish(name, members)
        self._write_failures(summary.failures)
        self._forget_all_but({job.key for job in jobs} | self._stamps)
        return summary

    def _publish(self, name: Path, jobs: list[Job]) -> None:
        parts, finished = self._parts, [job for job in jobs if self._parts.is_done(job)]
        path = whole = self._output if self._one_table else self._output / f"{name}{self._suffix}"
        one_video = jobs[0].is_video and not self._one_table
        if one_video and (not finished or parts.failures(jobs[0])):
            path = partial_name(whole)
            if not finished or next(parts.rows(jobs[0]), None) is None:
                return
        stamp = parts.folder / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}.published"
        self._stamps.add(stamp.stem)

        def state() -> str:
            return f"{[job.key for job in finished]} {path.suffix} {path.stat().st_mtime_ns}"

        if path.exists() and stamp.exists() and stamp.read_text() == state():
            return
        with open_table(path, parts.layout.columns, keep_partial=False) as write:
            for row in chain.from_iterable(map(parts.rows, finished)):
                write(row)
        if one_video and path == whole:
            partial_name(whole).unlink(missing_ok=True)
        with replacing(stamp) as draft:
            draft.write_text(state())

    def _write_failures(self, failures: list[tuple[str, str]]) -> None:
        if not failures:
            self.failures_path.unlink(missing_ok=True)
            return
        with open_table(self.failures_path, {"source": str, "cause": str}) as write:
            for source, cause in failures:
                write([printable(source), printable(cause)])

    def _forget_all_but(self, keys: set[str]) -> None:
        for path in self._parts.folder.glob("*"):
            if path.stem not in keys and path.suffix in (".rows", ".done", ".published"):
                path.unlink(missing_ok=True)
