"""Draw batches and search pictures in other processes, so that a GPU is not left waiting."""

import gc
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
from torch.utils.data import DataLoader, Dataset

from headwise.errors import UsageError


def spread[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], workers: int, chunk: int = 64
) -> Iterator[Result]:
    """Like `map`. The workers are forked, so they share the pictures that are in memory."""
    if not workers:
        yield from map(function, items)
        return
    if "fork" not in multiprocessing.get_all_start_methods():
        raise UsageError("--workers is not available on this system, which cannot fork")
    yield from map(function, items[:1])  # so that Numba compiles once
    cv2.setNumThreads(1)
    gc.collect()  # a worker would crash on freeing a GPU's memory
    loader = DataLoader(
        _Calls(function, items[1:]),
        chunk,
        num_workers=workers,
        collate_fn=list,
        multiprocessing_context="fork",
        prefetch_factor=4,
    )
    for results in loader:
        yield from results


class _Calls[Item, Result](Dataset[Any]):
    def __init__(self, function: Callable[[Item], Result], items: Sequence[Item]) -> None:
        self._function, self._items = function, items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> Any:
        return self._function(self._items[index])
