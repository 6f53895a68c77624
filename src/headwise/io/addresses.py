"""Sources that are not files: standard input, named pipes, and addresses that the user typed."""

import os
import re
import stat

SCHEMES = ("rtsp", "rtsps", "http", "https")
_ADDRESS = re.compile(r"([a-z][a-z0-9+.-]+)://(?:.*@)?(.*)", re.IGNORECASE | re.DOTALL)
# Cameras also take a password in the query or the path, as in /user=admin_password=x_channel=1.
_SECRET = re.compile(
    r"((?:pass|pwd|pw|psw|loginpas|token|key|auth|secret|sig|credential)[\w-]*=|[?&]p=)[^&]*",
    re.IGNORECASE,
)


def scheme(source: str) -> str | None:
    match = _ADDRESS.fullmatch(source)
    return match[1].lower() if match else None


def without_secrets(source: str) -> str:
    """An address without its user, password and tokens; anything else as it is."""
    if not _ADDRESS.fullmatch(source):
        return source
    # Either kind of password may hold the other's marks, so a query's is hidden first.
    address, mark, query = source.partition("?")
    if "@" in query and _SECRET.search(mark + query):
        source = address + _SECRET.sub(r"\1***", mark + query)
    return _SECRET.sub(r"\1***", _ADDRESS.sub(r"\1://\2", source))


def is_pipe(source: str) -> bool:
    try:
        return source == "-" or stat.S_ISFIFO(os.stat(source).st_mode)
    except OSError, ValueError:
        return False
