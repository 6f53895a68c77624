"""Run the jobs that are not done yet, and publish their rows as tables."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from headwise.batch.destination import Destination
from headwise.batch.jobs import Job, plan
from headwise.batch.ledger import Edition, Ledger
from headwise.batch.parts import Analysis, Failure, Parts
from headwise.batch.runners import Runner
from headwise.errors import InputError, UsageError
from headwise.io.files import partial_name
from headwise.io.listing import passed_over
from headwise.io.rows import Layout, Row, printable
from headwise.recording.settings import Settings

_WHOLE_STUDY = ""


@dataclass
class Summary:
    files: int = 0
    reused: int = 0
    failures: list[Failure] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # by suffix
    set_aside: list[str] = field(default_factory=list)
    left_changed: list[str] = field(default_factory=list)


class Study:
    """`output` is one table, or a folder that mirrors the tree with a table for each video."""

    def __init__(
        self,
        root: Path,
        output: Path,
        settings: Settings,
        suffix: str = ".csv",
        layout: Layout = Layout(),
        analyses: Sequence[Analysis] = (),
    ) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: is not a folder")
        self._root, self._layout = root.resolve(), layout
        self._to = Destination(output, suffix)
        self._parts = Parts(self._to.parts.absolute(), settings, tuple(analyses))
        self._ledger = Ledger(self._to.folder, self._to.records)
        self.failures_path = self._to.folder / self._to.failures
        self.aside_folder = self._ledger.aside_folder

    def run(self, runner: Runner, progress: Callable[[int, int], None]) -> Summary:
        summary, parts = Summary(), self._parts
        jobs = self._plan(summary)
        unlisted = bool(summary.failures)
        self._to.adopt_unrecorded(self._ledger)
        self._refuse_another_study(jobs)
        self._refuse_to_replace(jobs)
        for job in jobs:
            parts.forget_read_errors(job)
        summary.files = sum(len(job.names) for job in jobs)
        summary.reused = sum(len(job.names) for job in jobs if parts.is_done(job))
        jobs, crashed = self._compute(jobs, runner, lambda done: progress(done, summary.files))
        for job in jobs:
            if parts.is_done(job):
                summary.failures += parts.failures(job)
            else:
                cause = crashed.get(job.key) or "its worker does not see the results' folder"
                summary.failures.append((Path(job.folder, job.names[0]).as_posix(), cause))
        self._publish_all(jobs, summary.failures)
        if not unlisted and all(None not in job.sizes for job in jobs):  # else they may come back
            parts.forget_all_but(jobs)
        summary.set_aside, summary.left_changed = self._ledger.set_aside, self._ledger.left_changed
        return summary

    def _plan(self, summary: Summary) -> list[Job]:
        results = self._to.folder.resolve()

        def count(folder: str, names: list[str]) -> None:
            if Path(folder).is_relative_to(results):
                inside = Path(folder).relative_to(results)
                names = [n for n in names if not self._ledger.lists((inside / n).as_posix())]
            summary.passed_over += passed_over(names)

        salt = self._parts.settings.fingerprint
        jobs = list(plan(self._root, salt, lambda *why: summary.failures.append(why), count))
        if not jobs:
            others = ", ".join(sorted(summary.passed_over))
            raise InputError(
                f"{self._root}: holds no video or photo{others and f', only {others}'}"
            )
        return jobs

    def _refuse_another_study(self, jobs: list[Job]) -> None:
        """One that was moved is no longer at its old place, and still has most of its inputs."""
        editions = self._ledger.editions
        others = {edition.root for edition in editions.values()} - {"", str(self._root)}
        if not others or self._to.one_table:
            return
        tables = (
            e for name, e in editions.items() if e.root in others and name != self._to.failures
        )
        earlier = {name for edition in tables for name in edition.inputs}
        gone = earlier.difference(name for job in jobs for name in job.inputs)
        if any(map(os.path.isdir, others)) or 2 * len(gone) > len(earlier):
            raise UsageError(
                f"{self._to.folder}: holds the results of {min(others)}; choose another folder"
            )

    def _refuse_to_replace(self, jobs: list[Job]) -> None:
        """Before the work, and not after it."""
        self._ledger.check(self._to.failures)
        for scope, members in self._scopes(jobs).items():
            edition = self._edition(scope, members)
            for name, analysis in self._tables(scope, members):
                current = self._ledger.is_current(name, self._with_options(edition, analysis))
                if name != self._to.one_table and not current:
                    self._ledger.check(name)
                    if scope and members[0].is_video:
                        self._ledger.check(_partial(name))

    def _compute(
        self, jobs: list[Job], runner: Runner, progress: Callable[[int], None]
    ) -> tuple[list[Job], dict[str, str]]:
        """The jobs as they were finally split, and why those that never finished did not."""
        parts, crashed = self._parts, dict[str, str]()
        for last_chance in (False, True):
            waiting = [job for job in jobs if not parts.is_done(job)]
            done = sum(len(job.names) for job in jobs) - sum(len(job.names) for job in waiting)
            # Videos first, so that no core starts a long one when the others have finished.
            waiting.sort(key=lambda job: not job.is_video)
            progress(done)
            for job, cause in runner(parts.compute, waiting) if waiting else ():
                if cause:
                    crashed[job.key] = cause
                elif job.is_video:
                    self._publish(job.result_name, [job])
                done += len(job.names) * (last_chance or not cause)
                progress(done)
            # One photo at a time, so that a photo which kills its worker costs only itself.
            salt = parts.settings.fingerprint
            jobs = [one for j in jobs for one in (j.singly(salt) if j.key in crashed else [j])]
        return jobs, crashed

    def _scopes(self, jobs: list[Job]) -> dict[str, list[Job]]:
        scopes = defaultdict(list)
        for job in jobs:
            scopes[job.result_name].append(job)
        return scopes | {_WHOLE_STUDY: jobs}

    def _tables(self, scope: str, jobs: list[Job]) -> Iterator[tuple[str, Analysis | None]]:
        if name := self._to.poses(scope):
            yield name, None
        for analysis in self._parts.analyses:
            if jobs[0].is_video and scope if analysis.per_video else not scope:
                yield self._to.analysis(scope, analysis.name), analysis

    def _edition(self, scope: str, jobs: list[Job]) -> Edition:
        parts = self._parts
        states = [(job.key, parts.has_poses(job) and parts.failures(job)) for job in jobs]
        inputs = [name for job in jobs for name in job.inputs]
        return Edition(str(self._root), scope, inputs, _digest(states))

    def _with_options(self, edition: Edition, analysis: Analysis | None) -> Edition:
        return replace(edition, options=analysis.key if analysis else repr(self._layout))

    def _publish(self, scope: str, jobs: list[Job]) -> None:
        parts, ledger, edition = self._parts, self._ledger, self._edition(scope, jobs)
        finished = [job for job in jobs if parts.is_done(job)]
        one_video = bool(scope) and jobs[0].is_video
        whole = not one_video or (finished and not parts.failures(jobs[0]))
        if not whole and (not finished or next(parts.rows(jobs[0]), None) is None):
            return
        for name, analysis in self._tables(scope, jobs):
            ledger.publish(
                name if whole else _partial(name),
                self._with_options(edition, analysis),
                analysis.columns if analysis else self._layout.columns,
                self._rows(finished, analysis),
                named=name == self._to.one_table,
            )
            if one_video and whole:
                ledger.retire(_partial(name), edition.inputs)
            elif one_video:
                ledger.retire(name)

    def _rows(self, jobs: list[Job], analysis: Analysis | None) -> Iterator[Row]:
        kept = [list(Parts.LAYOUT.columns).index(name) for name in self._layout.columns]
        for job in jobs:
            if not analysis:
                yield from ([row[place] for place in kept] for row in self._parts.rows(job))
            elif job.is_video:
                yield from self._parts.rows(job, analysis)

    def _publish_all(self, jobs: list[Job], failures: list[Failure]) -> None:
        ledger, scopes = self._ledger, self._scopes(jobs)
        for scope, members in scopes.items():
            self._publish(scope, members)
        root = str(self._root)  # each run lists its failures anew; only another study's are kept
        if failures:
            edition = Edition(root, _WHOLE_STUDY, [root], _digest(failures))
            rows: list[Row] = [[printable(source), printable(why)] for source, why in failures]
            ledger.publish(self._to.failures, edition, {"source": str, "cause": str}, rows)
        else:
            ledger.retire(self._to.failures, [root])
        # A table in another format, or of an analysis not asked for now, stays while it is true.
        states = {scope: self._edition(scope, members).state for scope, members in scopes.items()}
        for name, edition in ledger.editions.items():
            stale = edition.state != states.get(edition.scope)
            if stale and name != self._to.failures and not self._to.was_named(name):
                ledger.retire(name)


def _partial(name: str) -> str:
    return partial_name(Path(name)).as_posix()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
