"""Read a pose table as a release wrote it, or as pandas or a spreadsheet saved it again."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading, require
from headwise.io.rows import KNOWN_COLUMNS
from headwise.io.tables import TABLE_SUFFIXES, plain_source, plain_text
from headwise.poses.people import UNPRINTABLE, with_names_filled
from headwise.poses.provenance import Provenance
from headwise.poses.table import NO_ID, PoseTable, as_column

Chunk = tuple[Sequence[int], dict[str, Sequence[Any]]]
"""Some rows' line numbers, and their cells by column."""

_NEEDED = ("source", "frame", "time_s", "track_id", "yaw", "pitch", "roll")
_MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"))
# Spreadsheets write these two in their own language.
_TRUE = "true t yes 1 1.0 wahr vrai verdadero verdadeiro vero waar"
_FALSE = "false f no 0 0.0 falsch faux falso onwaar"
_FLAGS = dict.fromkeys((*_TRUE.split(), *_MISSING), True) | dict.fromkeys(_FALSE.split(), False)
_ROWS_A_CHUNK = 2000
_LIMITS = {"confidence": 1.0} | {f"q{axis}": 1.0 for axis in "xyzw"}
_LIMITS |= {f"{raw}{angle}": 360.0 for raw in ("", "raw_") for angle in ("yaw", "pitch", "roll")}


class NotPosesError(InputError):
    """The file is some other table."""


def is_table(name: str | Path) -> bool:
    return str(name).lower().endswith(TABLE_SUFFIXES)


def read_table(path: Path) -> PoseTable:
    """Columns that we do not know are kept as text."""
    with reading(path, "a pose table"):
        try:
            table = PoseTable.joined([_checked(*chunk) for chunk in _read(path)])
        except UnicodeDecodeError:
            raise InputError('is not UTF-8 text; in Excel, save it as "CSV UTF-8"') from None
    visible = table.face_visible & ~np.isnan(table["yaw"])
    return with_names_filled(table.with_column("face_visible", visible))


def has_names(path: Path) -> bool:
    """From its first rows alone. A table that cannot be read has none."""
    with suppress(InputError), reading(path, "a pose table"):
        return any("name" in cells for _, cells in islice(_read(path), 1))
    return False


def _read(path: Path) -> Iterator[Chunk]:
    if not is_table(path):
        raise InputError(f"a pose table's name ends in {', '.join(TABLE_SUFFIXES)}")
    return {".csv": _csv, ".jsonl": _json_lines, ".parquet": _parquet}[path.suffix.lower()](path)


def _csv(path: Path) -> Iterator[Chunk]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        first = file.readline()
        delimiter = max(",;\t", key=first.count)
        reader = csv.reader(chain([first], file), delimiter=delimiter, strict=True)
        try:
            header = next(reader, [])
            names = _names(header)
            for lines, cells in _chunks(
                names, ((reader.line_num, r) for r in reader if "".join(r).strip())
            ):
                if delimiter != ",":
                    cells = {name: _with_points(name, cells[name]) for name in cells}
                yield lines, cells
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}") from error


def _with_points(name: str, cells: Sequence[str]) -> Sequence[str]:
    """Where cells are parted by something else, a comma is the decimal mark."""
    kind = KNOWN_COLUMNS.get(name, str)
    if kind is str:
        return cells
    return [cell.replace(",", ".") if kind is float else cell.removesuffix(",0") for cell in cells]


def _json_lines(path: Path) -> Iterator[Chunk]:
    def objects(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    yield number, {**json.loads(line)}
                except ValueError, TypeError:
                    raise InputError(f"line {number}: is not a whole JSON object") from None

    with path.open(encoding="utf-8-sig") as file:
        records = objects(file)
        first = list(islice(records, _ROWS_A_CHUNK))
        # Some programs leave out the keys whose value is null.
        header = list(dict.fromkeys(key for _, record in first for key in record))
        header += [name for name in _NEEDED[2:] if "frame" in header and name not in header]
        rows = ((line, [*map(record.get, header)]) for line, record in chain(first, records))
        yield from _chunks(header, rows)


def _parquet(path: Path) -> Iterator[Chunk]:
    require("pyarrow", "reading Parquet")
    from pyarrow import parquet, types

    with path.open("rb") as file:
        table = parquet.read_table(file)
    columns = {
        name: column.to_numpy()
        if KNOWN_COLUMNS.get(name) in (int, float)
        and (types.is_floating(column.type) or types.is_integer(column.type))
        else column.to_pylist()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    yield range(1, table.num_rows + 1), columns


def _chunks(header: list[str], rows: Iterator[tuple[int, list[Any]]]) -> Iterator[Chunk]:
    yield [], {name: [] for name in header}
    while chunk := list(islice(rows, _ROWS_A_CHUNK)):
        for line, row in chunk:
            if len(row) != len(header):
                raise InputError(
                    f"line {line}: has {len(row)} cells where the header has {len(header)}"
                )
        lines, cells = zip(*chunk, strict=True)
        yield lines, dict(zip(header, zip(*cells, strict=True), strict=True))


def _names(header: Iterable[str]) -> list[str]:
    names = [n.strip().lower() if n.strip().lower() in KNOWN_COLUMNS else n for n in header]
    if missing := [name for name in _NEEDED if name not in names]:
        raise NotPosesError(
            f"is not a table of poses from `estimate` or `batch`: its header, which is the "
            f"first line, lacks {', '.join(missing)}"
        )
    if twice := [name for name in KNOWN_COLUMNS if names.count(name) > 1]:
        raise InputError(f"has two columns named {twice[0]}")
    return names


def _checked(lines: Sequence[int], cells: dict[str, Sequence[Any]]) -> dict[str, Array]:
    columns = {
        name: _column(name, values, lines)
        for name, values in zip(_names(cells), cells.values(), strict=True)
        if name.strip() and not name.startswith(("Unnamed: ", "__index_level_"))  # pandas' index
    }
    columns.setdefault("reference", np.full(len(lines), None))
    gaps = np.isnan([columns[name] for name in ("yaw", "pitch", "roll")]).sum(0)
    _refuse(gaps % 3 > 0, lines, "has only some of yaw, pitch and roll")
    _refuse(np.equal(columns["source"], None), lines, "has no source")  # type: ignore[call-overload]
    _refuse(columns["frame"] == NO_ID, lines, "has no frame")
    tracked = columns["track_id"] != NO_ID
    _refuse(tracked & np.isnan(columns["time_s"]), lines, "has a track_id but no time_s")
    _refuse(tracked & (gaps > 0), lines, "has a track_id but no angles")
    for cell in set(filter(None, columns.get("made_with", ()))):
        try:
            Provenance.parse(cell)
        except ValueError:
            _refuse(
                columns["made_with"] == cell, lines, "made_with was changed, and cannot be read"
            )
    return columns


def _refuse(wrong: Array, lines: Sequence[int], why: str) -> None:
    if wrong.any():
        raise InputError(f"line {lines[int(wrong.argmax())]}: {why}")


def _column(name: str, cells: Sequence[Any], lines: Sequence[int]) -> Array:
    kind = KNOWN_COLUMNS.get(name, str)
    if kind is str:
        texts = {cell: _text(name, cell) for cell in set(cells)}
        return as_column(name, [texts[cell] for cell in cells])
    if kind is bool:
        return _flags(name, cells, lines)
    numbers = cells.astype(float) if isinstance(cells, np.ndarray) else _numbers(name, cells, lines)
    wrong = abs(numbers) > _LIMITS.get(name, 1e15)
    if wrong.any():
        hint = "was a row added, or a decimal point taken for a thousands separator?"
        _refuse(wrong, lines, f"{name} cannot be {numbers[wrong][0]:g}; {hint}")
    if kind is int:
        _refuse((numbers % 1 > 0) | (numbers < 0), lines, f"{name} is not a whole number from 0")
    return as_column(name, numbers)


def _text(name: str, cell: Any) -> str | None:
    if cell is None or cell == "" or cell != cell:  # NaN
        return None
    if name == "source":
        return plain_source(str(cell))
    if name == "name":
        return UNPRINTABLE.sub(" ", plain_text(str(cell))).strip() or None
    if name in KNOWN_COLUMNS:
        return None if str(cell).strip().lower() in _MISSING else str(cell).strip()
    return str(cell)


def _flags(name: str, cells: Sequence[Any], lines: Sequence[int]) -> Array:
    """An empty cell is true, as in the rows of an older table that were joined to a newer one."""
    meanings = {cell: _FLAGS.get(str(cell).strip().lower()) for cell in set(cells)}
    flags = [meanings[cell] for cell in cells]
    if None in meanings.values():
        place = flags.index(None)
        raise InputError(f"line {lines[place]}: {name} '{cells[place]}' is not true or false")
    return as_column(name, flags)


def _numbers(name: str, cells: Sequence[Any], lines: Sequence[int]) -> Array:
    try:
        return np.array([None if c == "" else c for c in cells] if "" in cells else cells, float)
    except ValueError, TypeError:
        pass
    numbers = np.full(len(cells), np.nan)
    for place, cell in enumerate(cells):
        if (text := str(cell).strip().lower()) not in _MISSING:
            try:
                numbers[place] = float(text.replace("\N{MINUS SIGN}", "-"))
            except ValueError:
                raise InputError(f"line {lines[place]}: {name} '{cell}' is not a number") from None
    return numbers
