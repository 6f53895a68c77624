"""CSV as spreadsheets save it: any usual separator, decimal commas, titles and empty rows."""

import csv
import io
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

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
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        header = next(
            (n for cells in reader if is_header(n := list(map(column_name, cells)))), None
        )
        if header is None:
            continue
        if repeated := {name for name in header if name and header.count(name) > 1}:
            raise InputError(f"line {reader.line_num}: the column '{min(repeated)}' is there twice")
        rows = []
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"line {reader.line_num}: has more cells than the header's {len(header)}; "
                    "with decimal commas, separate cells by semicolons"
                )
            filled = {n: c.strip() for n, c in zip(header, cells, strict=False) if n and c.strip()}
            if filled and list(map(column_name, cells)) != header:
                rows.append(Row(reader.line_num, filled))
        return rows
    return None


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
