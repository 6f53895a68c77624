"""Signs that a video file was cut short, for containers whose cut FFmpeg takes for their end."""

import os
import struct
from pathlib import Path
from typing import IO
from uuid import UUID

_ASF_FILE_PROPERTIES = UUID("8CABDCA1-A947-11CF-8EE4-00C00C205365").bytes_le
_LARGEST_OGG_PAGE = 65_307


def is_cut(path: Path, container: str) -> bool:
    """`container` is FFmpeg's name for the format."""
    check = {"gif": _gif, "avi": _avi, "asf": _asf, "ogg": _ogg, "mpegts": _ts}.get(container)
    if check is None:
        return False
    with path.open("rb") as file:
        return check(file, os.fstat(file.fileno()).st_size)


def _tail(file: IO[bytes], size: int, length: int) -> bytes:
    file.seek(max(size - length, 0))
    return file.read()


def _gif(file: IO[bytes], size: int) -> bool:
    return b"\0;" not in _tail(file, size, 32)


def _avi(file: IO[bytes], size: int) -> bool:
    """One RIFF chunk, or several past a gigabyte. One written to a pipe states no length."""
    while (head := file.read(8))[:4] == b"RIFF" and len(head) == 8:
        (length,) = struct.unpack_from("<I", head, 4)
        if length in (0, 0xFFFFFFFF):
            return False
        if file.seek(length, os.SEEK_CUR) > size:
            return True
    return False


def _asf(file: IO[bytes], size: int) -> bool:
    properties = file.read(1 << 20).partition(_ASF_FILE_PROPERTIES)[2]
    if len(properties) < 76:
        return False
    stated, flags = struct.unpack_from("<24xQ40xI", properties)
    return stated > size and not flags & 1  # a broadcast's size means nothing


def _ogg(file: IO[bytes], size: int) -> bool:
    _, found, page = _tail(file, size, _LARGEST_OGG_PAGE).rpartition(b"OggS\0")
    if not found or len(page) < 22:
        return bool(found)
    return len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])


def _ts(file: IO[bytes], size: int) -> bool:
    """Packets have 188 bytes, or 192 with a camcorder's time, or 204 with parity."""
    tail = _tail(file, size, 408).rjust(408, b"\0")
    return not any(tail[-last] == tail[-last - step] == 0x47 for last, step in _TS_ENDINGS)


_TS_ENDINGS = ((188, 188), (188, 192), (204, 204))
