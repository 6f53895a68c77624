"""Tell our own earlier output from a user's file, where we and not the user choose the name.

Such a file ends in a digest of its content and of what it was made from. Decoders of pictures
pass over what follows the picture, and to an MP4 or a page the digest is a box or a comment.
"""

import hashlib
import os
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from headwise.errors import UsageError


def _signature(path: Path, length: int, origin: str) -> bytes:
    digest = hashlib.sha256(ascii(origin).encode())
    with path.open("rb") as file:
        while length > 0 and (block := file.read(min(length, 2**20))):
            digest.update(block)
            length -= len(block)
    mark = f"<!-- headwise {digest.hexdigest()[:32]} -->\n".encode()
    return struct.pack(">I4s", len(mark) + 8, b"free") + mark if path.suffix == ".mp4" else mark


def is_replaceable(path: Path, origin: str) -> bool:
    """Nothing is there, or what we made from `origin` and nobody has changed."""
    if path.is_symlink() or not path.is_file():
        return not os.path.lexists(path)
    length = max(path.stat().st_size - len(_signature(path, 0, origin)), 0)
    with path.open("rb") as file:
        file.seek(length)
        ending = file.read()
    return b"headwise" in ending and ending == _signature(path, length, origin)


def not_ours(path: Path) -> UsageError:
    return UsageError(
        f"{path}: would be replaced, and is not headwise's own unchanged output for this input; "
        "move it, or choose another folder"
    )


@contextmanager
def claiming(origins: Mapping[Path, str]) -> Iterator[None]:
    """Refuse unless every path is replaceable, and sign those that the block writes."""
    for path, origin in origins.items():
        if not is_replaceable(path, origin):
            raise not_ours(path)
    before = {path: _version(path) for path in origins}
    try:
        yield
    finally:
        for path, origin in origins.items():
            if _version(path) not in (None, before[path]):
                signature = _signature(path, path.stat().st_size, origin)
                with path.open("ab") as file:
                    file.write(signature)


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None
