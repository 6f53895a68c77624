"""Read a camera on a thread of its own, so that a slow reader skips frames and does not lag."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from threading import Condition, Event, Thread

_STALE_S = 0.2  # networks deliver in bursts, which a reader that keeps up should not lose
_MOST_WAITING = 16


def freshest[T](produce: Callable[[Event], Iterator[T]]) -> Iterator[T]:
    """The items that have not gone stale, or else the newest. The event says when to give up."""
    waiting: deque[tuple[float, T]] = deque(maxlen=_MOST_WAITING)
    changed, stop = Condition(), Event()
    ending: list[Exception | None] = []

    def run() -> None:
        failure = None
        try:
            for item in produce(stop):
                if stop.is_set():
                    break
                with changed:
                    waiting.append((time.monotonic(), item))
                    changed.notify()
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        while True:
            with changed:
                while not (waiting or ending):
                    changed.wait(0.5)  # on Windows, Ctrl-C cannot break an endless wait
                if not waiting:
                    break
                while len(waiting) > 1 and time.monotonic() - waiting[0][0] > _STALE_S:
                    waiting.popleft()
                _, item = waiting.popleft()
            yield item
    finally:
        stop.set()
        thread.join(1.0)
    if ending[0]:
        raise ending[0]
