"""Run the command in this process, which saves a second of imports."""

import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace

from headwise.cli import app
from headwise.errors import HeadwiseError, UsageError


def call(*arguments, status=0):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        try:
            code = app(list(map(str, arguments)), standalone_mode=False) or 0
        except HeadwiseError as error:
            code = 2 if isinstance(error, UsageError) else 1
            print(error, file=sys.stderr)
    assert code == status, err.getvalue()
    return SimpleNamespace(stdout=out.getvalue(), stderr=err.getvalue())
