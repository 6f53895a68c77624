"""Frames are decoded on another thread, with nothing lost, reordered or left open."""

import threading

import pytest
from PIL import Image
from support import scene

from headwise.errors import InputError
from headwise.io import clips
from headwise.io.ahead import read_ahead


def test_items_come_in_order_and_then_the_error():
    def read():
        yield from range(9)
        raise InputError("cut")

    items = read_ahead(read, 4)
    assert [next(items) for _ in range(9)] == list(range(9))
    with pytest.raises(InputError, match="cut"):
        next(items)


def test_stopping_early_closes_the_source_having_read_only_a_little_more():
    made, closed, threads = [], [], threading.active_count()

    def read():
        try:
            for number in range(100):
                made.append(number)
                yield number
        finally:
            closed.append(True)

    items = read_ahead(read, 4)
    assert next(items) == 0
    items.close()
    assert (closed, threading.active_count()) == ([True], threads)
    assert len(made) <= 5


@pytest.mark.parametrize(("threads", "apart"), [(0, True), (1, False)])
def test_pictures_are_read_ahead_unless_one_thread_is_asked_for(
    tmp_path, monkeypatch, threads, apart
):
    Image.fromarray(scene()).save(tmp_path / "a.png")
    readers, read_stills = [], clips.read_stills
    monkeypatch.setattr(
        clips, "read_stills", lambda p: readers.append(threading.get_ident()) or read_stills(p)
    )
    (clip,) = clips.Reader(threads=threads).clips([str(tmp_path)])
    assert len(list(clip.read())) == 1
    assert (readers != [threading.get_ident()]) == apart
