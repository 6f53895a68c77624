"""CSV, JSON Lines and Parquet, written as the rows come."""

import csv
import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO

from headwise.errors import UsageError, require
from headwise.io.files import free_name, partial_name, replacing
from headwise.io.rows import Cell, Columns, Row

type Write = Callable[[Row], object]

TABLE_SUFFIXES = (".csv", ".jsonl", ".parquet")
_ROWS_A_GROUP = 20_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")
_FLAG_WORDS: dict[Cell, Cell] = {True: "true", False: "false", None: None}
_NUMBER = re.compile(r"-[0-9.]+(e-?[0-9]+)?")


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES or path.is_dir():
        raise UsageError(f"{path}: a result is a file that ends in {', '.join(TABLE_SUFFIXES)}")


@contextmanager
def open_table(path: Path | None, columns: Columns, keep_partial: bool = True) -> Iterator[Write]:
    """CSV on standard output, or a file that appears under its name only once it is whole.

    After Ctrl-C the rows so far are in `NAME.partial.EXT` or, if that exists, `NAME.partial-2.EXT`.
    """
    if path is None:
        with suppress(NothingDoneError):
            # Whoever reads a pipe wants each row as it is made.
            yield csv_writer(sys.stdout, columns, flush=not sys.stdout.seekable())
        sys.stdout.flush()
        return
    check_table_name(path)
    count = 0
    with replacing(path) as draft:

        def counting(row: Row) -> None:
            nonlocal count
            write(row)
            count += 1

        try:
            with ExitStack() as files:
                write = _writer(draft, path.suffix.lower(), columns, files)
                yield counting
        except KeyboardInterrupt:
            if count and keep_partial and draft.is_file():
                shutil.move(draft, free_name(partial_name(path)))
            raise
        except NothingDoneError:
            if draft.is_file():
                draft.unlink()


class NothingDoneError(Exception):
    """Raise inside `open_table` when every input failed, to leave an earlier result in place."""


def _writer(path: Path, suffix: str, columns: Columns, files: ExitStack) -> Write:
    if suffix == ".parquet":
        return files.enter_context(_parquet(path, columns))
    text = files.enter_context(path.open("w", encoding="utf-8", newline=""))
    text.reconfigure(line_buffering=not text.seekable())
    if suffix == ".csv":
        return csv_writer(text, columns)
    return lambda row: text.write(
        json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) + "\n"
    )


def csv_writer(text: IO[str], columns: Columns, flush: bool = False) -> Write:
    def write_line(line: str) -> None:
        text.write(f"{line[:-2]}\n")
        if flush:
            text.flush()

    # The module quotes a carriage return only if lines end in one, so it is taken off afterwards.
    writer = csv.writer(SimpleNamespace(write=write_line), lineterminator="\r\n")
    writer.writerow(f"'{name}" if name.startswith(_FORMULA_STARTS) else name for name in columns)
    # A spreadsheet would run `=cmd.jpg`; `./=cmd.jpg` is text, and names the same file.
    guards = [
        (place, "./" if name == "source" else "'")
        for place, (name, kind) in enumerate(columns.items())
        if kind is str
    ]
    flags = [place for place, kind in enumerate(columns.values()) if kind is bool]

    def write(row: Row) -> None:
        row = row.copy()
        for place in flags:
            row[place] = _FLAG_WORDS[row[place]]
        for place, guard in guards:
            cell = row[place]
            risky = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
            if risky and not _NUMBER.fullmatch(str(cell)):
                row[place] = f"{guard}{cell}"
        writer.writerow(row)

    return write


def plain_source(cell: str) -> str:
    """A source's name without what `csv_writer` put before it."""
    return cell[2:] if cell.startswith("./") and cell[2:].startswith(_FORMULA_STARTS) else cell


def plain_text(cell: str) -> str:
    """The same for any other text."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


@contextmanager
def _parquet(path: Path, columns: Columns) -> Iterator[Write]:
    require("pyarrow", "writing Parquet")
    import pyarrow
    from pyarrow import parquet

    kinds = {str: "string", int: "int64", float: "float64", bool: "bool"}
    schema = pyarrow.schema({name: kinds[kind] for name, kind in columns.items()})
    waiting: list[Row] = []

    def flush() -> None:
        if waiting:
            writer.write_table(
                pyarrow.table(list(map(list, zip(*waiting, strict=True))), schema=schema)
            )
            waiting.clear()

    def write(row: Row) -> None:
        waiting.append(row)
        if len(waiting) == _ROWS_A_GROUP:
            flush()

    with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        try:
            yield write
        finally:
            flush()
