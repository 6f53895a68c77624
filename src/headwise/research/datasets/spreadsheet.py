"""CSV as spreadsheets save it: any usual separator, decimal commas, titles and empty rows."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from headwise.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?\d{1,3}([.,])\d{3}(\1\d{3})*(?!\1)[.,]\d+", re.ASCII)
_TIDY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{DEGREE SIGN}": None})


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # only those that are not empty


def column_name(cell: str) -> str:
    """`Yaw (deg)` and `yaw_deg` are `yaw`; `X mm` is `x_mm`."""
    words = re.findall(r"[^\W_]+", cell.casefold())
    return "_".join(word for word in words if word not in ("deg", "degrees", "px"))


def read_rows(text: str, is_header: Callable[[Collection[str]], bool]) -> list[Row] | None:
    """The rows below the first line that `is_header` accepts; None if there is no such line."""
    lines = io.StringIO(text, newline=None).readlines()
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        names = (list(map(column_name, cells)) for cells in reader)
        try:
            header = next(filter(is_header, names), None)
        except csv.Error:  # with the wrong separator, a quote may never close
            continue
        if header is None:
            continue
        if repeated := {name for name in header if name and header.count(name) > 1}:
            raise InputError(f"line {reader.line_num}: the column '{min(repeated)}' is there twice")
        rows = []
        for line, cells in _records(lines, reader.line_num, separator):
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"line {line}: has more cells than the header's {len(header)}; "
                    "with decimal commas, separate cells by semicolons"
                )
            filled = {n: c.strip() for n, c in zip(header, cells, strict=False) if n and c.strip()}
            if filled and list(map(column_name, cells)) != header:
                rows.append(Row(line, filled))
        return rows
    return None


def _records(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record from `start` on, with the line that it begins on."""
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    reader, first = csv.reader(lines[start:], **dialect), start
    try:
        for cells in reader:
            end = start + reader.line_num
            if end > first + 1:  # a note of several lines, or a quote that swallows the next rows
                list(csv.reader(lines[first:end], strict=True, **dialect))
                inner = (line for cell in cells for line in cell.splitlines()[1:])
                if any(_looks_like_a_row(line.split(separator)) for line in inner):
                    raise csv.Error
            yield first + 1, cells
            first = end
    except csv.Error:
        raise InputError(
            f'line {first + 1}: a quote (") is not closed, so its cell runs on into the next rows'
        ) from None


def _looks_like_a_row(cells: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell.translate(_TIDY).strip())) for cell in cells[1:]) >= 3


class Numbers:
    """Reads one file's numbers, which must agree on their decimal mark."""

    def __init__(self) -> None:
        self._first_with: dict[str, str] = {}

    def read(self, row: Row, column: str) -> float:
        if column not in row.cells:
            raise InputError(f"line {row.line}: {column} is empty")
        written = row.cells[column]
        text = "".join(written.translate(_TIDY).split())
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        if not _NUMBER.fullmatch(text):
            raise InputError(f"line {row.line}: {column} is '{written}', which is not a number")
        for mark in {".", ","} & set(text):
            self._first_with.setdefault(mark, f"'{written}' on line {row.line}")
        if len(self._first_with) > 1:
            raise InputError(
                f"line {row.line}: the decimal mark is ambiguous, with "
                f"{' and '.join(self._first_with.values())}; use one, and no thousands separator"
            )
        return float(text.replace(",", "."))
