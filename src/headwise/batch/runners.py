"""Where jobs run. Both runners give (job, None) on success, or (job, why its worker failed)."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing import connection
from queue import Empty, SimpleQueue
from typing import Any

from headwise.arrays import Log
from headwise.batch.jobs import Job
from headwise.errors import UsageError, describe, import_extra

type Work = Callable[[Job], None]
type Runner = Callable[[Work, list[Job]], Iterator[tuple[Job, str | None]]]

_DIED = "its worker died"
_MOST_SUBMITTED = 2000


def _attempt(work: Work, job: Job) -> str | OSError | None:
    try:
        work(job)
    except OSError as error:  # inputs never raise this, so results cannot be written: stop the run
        return error
    except Exception as error:
        return f"{type(error).__name__}: {describe(error)}"
    return None


def _verdict(result: str | OSError | None) -> str | None:
    if isinstance(result, OSError):
        raise result
    return result


def _serve(work: Work, pipe: Any) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    while connection.wait([pipe]):
        try:
            pipe.send(_attempt(work, pipe.recv()))
        except EOFError, OSError:
            return


def on_this_machine(workers: int, work: Work, jobs: list[Job]) -> Iterator[tuple[Job, str | None]]:
    """A pool from the standard library would lose every running job when one worker dies."""
    context, waiting = multiprocessing.get_context("spawn"), deque(jobs)
    processes: list[Any] = []
    busy: dict[Any, Job] = {}

    def start() -> Any:
        ours, theirs = context.Pipe()
        processes.append(context.Process(target=_serve, args=(work, theirs), daemon=True))
        processes[-1].start()
        theirs.close()
        return ours

    def give(pipe: Any) -> None:
        busy[pipe] = waiting.popleft()
        with suppress(OSError):  # a dead worker is noticed when its answer is awaited
            pipe.send(busy[pipe])

    try:
        for _ in range(min(workers, len(jobs))):
            give(start())
        while busy:
            ready: list[Any] = connection.wait(list(busy))
            for pipe in ready:
                job = busy.pop(pipe)
                try:
                    result = pipe.recv()
                except EOFError, OSError:
                    result = _DIED
                if waiting:
                    give(start() if result == _DIED else pipe)
                yield job, _verdict(result)
    finally:
        for process in processes:
            process.kill()
            process.join()


def _attempt_once(work: Work, job: Job, mark: str) -> str | OSError | None:
    """Dask starts a job whose worker died three more times, and would lose three more workers."""
    started = import_extra("distributed", "cluster").Event(mark)
    if started.is_set():
        return _DIED
    started.set()
    return _attempt(work, job)


def on_cluster(
    address: str, log: Log, work: Work, jobs: list[Job]
) -> Iterator[tuple[Job, str | None]]:
    """Workers need headwise, and the inputs and results under the same paths."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=15)
    except (OSError, ValueError) as error:
        raise UsageError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        waiting, finished, idle = deque(jobs), SimpleQueue[Any](), False
        running: dict[object, tuple[Job, str]] = {}
        blamed: set[str] = set()
        while waiting or running:
            while waiting and len(running) < _MOST_SUBMITTED:
                job, mark = waiting.popleft(), f"headwise-{os.urandom(12).hex()}"
                future = client.submit(_attempt_once, work, job, mark, key=mark)
                running[future] = job, mark
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=1)
            except Empty:
                was_idle, idle = idle, not client.nthreads()
                if idle and not was_idle:
                    log(f"{address}: the scheduler has no workers; waiting for one")
                continue
            job, mark = running.pop(future)
            started = distributed.Event(mark, client)
            try:
                result = future.result()
            except distributed.KilledWorker:
                if not started.is_set() and job.key not in blamed:  # it only waited its turn there
                    blamed.add(job.key)
                    waiting.append(job)
                    continue
                result = _DIED
            except Exception as error:
                result = f"the cluster could not run it: {describe(error)}"
            future.release()
            started.clear()
            yield job, _verdict(result)
