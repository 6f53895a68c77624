"""Decode the next frames on a thread of their own, while the last one is being estimated."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing


def read_ahead[T](read: Callable[[], Generator[T]], count: int) -> Iterator[T]:
    """The items of `read`, which are never None, and then its error if it has one."""
    with closing(read()) as items:
        pool = ThreadPoolExecutor(1)
        try:
            waiting = deque(pool.submit(next, items, None) for _ in range(count))
            while (item := waiting.popleft().result()) is not None:
                waiting.append(pool.submit(next, items, None))
                yield item
        finally:
            pool.shutdown(cancel_futures=True)
