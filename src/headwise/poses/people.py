"""The user's own word on who is who: merged ids, and the `name` column.

A name on any row of an id is that person's, so it needs typing only once.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, UsageError
from headwise.poses.table import NO_ID, PoseTable

UNPRINTABLE = re.compile("[\\x00-\\x1f\\x7f\\ud800-\\udfff\\ufffe\\uffff]+")
_MOST_LISTED = 12


def unnamed(track_id: int) -> str:
    """What someone without a name is called, where an id alone will not do."""
    return f"person {track_id}"


def given_names(source: PoseTable) -> dict[int, list[str]]:
    """The different names on the rows of each id that has any."""
    given: dict[int, list[str]] = {}
    if "name" in source.columns:
        for who, name in dict.fromkeys(
            zip(source["track_id"].tolist(), source["name"], strict=True)
        ):
            if name and who != NO_ID:
                given.setdefault(who, []).append(name)
    return given


def names_of(source: PoseTable) -> dict[int, str]:
    """The name of each id that has one.

    Typed names are checked here and not on loading, so that a table can be loaded to mend them.
    """
    given = given_names(source)
    if fault := _fault(source, given, sorted(given)):
        raise InputError(f"{source['source'][0]}: {fault}")
    return {who: name for who, (name,) in given.items()}


def with_names_filled(table: PoseTable) -> PoseTable:
    """With each person's name on all of their rows."""
    if "name" not in table.columns:
        return table
    column = table["name"].copy()
    for rows in table.source_rows().values():
        ids = table["track_id"][rows]
        for who, names in given_names(table[rows]).items():
            if len(names) == 1:
                column[rows[ids == who]] = names[0]
    return table.with_column("name", column)


def merged(table: PoseTable, ids: Sequence[int], source: str | None) -> PoseTable:
    """The first id is kept, and so is a name that any of them has."""
    if len(ids) < 2 or len(set(ids)) < len(ids):
        raise UsageError(f"merging takes two or more different ids, got {_listed(ids) or 'none'}")
    rows = _rows_having(table, source, ids)
    rows = rows[np.isin(table["track_id"][rows], ids)]
    person = table[rows]
    if len(shared := np.flatnonzero(np.diff(person["frame"]) == 0)):
        both = person[shared[0] : shared[0] + 2]
        raise UsageError(
            f"ids {both['track_id'][0]} and {both['track_id'][1]} are two people: they are in "
            f"view together in {len(shared)} of the frames, first in frame {both['frame'][0]} "
            f"at {both.times[0]:.2f} s"
        )
    given = given_names(person)
    if len({name for names in given.values() for name in names}) > 1:
        said = ", ".join(f"{who} is '{name}'" for who, names in given.items() for name in names)
        raise UsageError(f"these ids have different names ({said}); remove all but one first")
    column = table["track_id"].copy()
    column[rows] = ids[0]
    return with_names_filled(table.with_column("track_id", column))


def named(table: PoseTable, names: Mapping[int, str | None], source: str | None) -> PoseTable:
    """None or an empty name removes one, and the column goes with the last."""
    rows = _rows_having(table, source, list(names))
    column = table["name"].copy() if "name" in table.columns else np.full(len(table), None)
    for who, name in names.items():
        if name is not None and (not isinstance(name, str) or UNPRINTABLE.search(name.strip())):
            raise UsageError(f"a name is one line of text, got {name!r}")
        column[rows[table["track_id"][rows] == who]] = (name or "").strip() or None
    table = table.with_column("name", column if any(column) else None)
    part = table[rows]
    if fault := _fault(part, given := given_names(part), [who for who in names if who in given]):
        raise UsageError(fault)
    return table


def _fault(source: PoseTable, given: dict[int, list[str]], checked: list[int]) -> str | None:
    """Why the names of the `checked` ids do not tell them from everybody else."""
    bearers: dict[str, list[int]] = {}
    for who in _ids(source["track_id"]) if checked else ():
        bearers.setdefault(given.get(who, [unnamed(who)])[0].casefold(), []).append(who)
    for who in checked:
        name, *more = given[who]
        if more:
            return f"id {who} is named both '{name}' and '{more[0]}'; keep one"
        alike = bearers[name.casefold()]
        if nameless := [other for other in alike if other not in given]:
            return f"'{name}' is what id {nameless[0]} is called until it has a name; name it too"
        if len(alike) > 1:
            return f"'{name}' names the ids {_listed(alike)}; if they are one person, merge them"
    return None


def rows_of_video(table: PoseTable, source: str | None) -> Array:
    """The rows of that source or, for None, of the only video."""
    every = table.source_rows()
    videos = [name for name, rows in every.items() if not np.isnan(table.times[rows[0]])]
    if not videos:
        raise UsageError("the table holds no video, and heads in stills have no ids")
    if source is None and len(videos) > 1:
        raise UsageError(f"each video has its own ids, so give the source: {_listed(videos)}")
    if source is not None and source not in videos:
        raise UsageError(f"the table has no video {source!r}, only {_listed(videos)}")
    return every[videos[0] if source is None else source]


def _rows_having(table: PoseTable, source: str | None, ids: Sequence[int]) -> Array:
    """The rows of a source, which must have these ids."""
    rows = rows_of_video(table, source)
    known = _ids(table["track_id"][rows])
    if unknown := [who for who in ids if who not in known]:
        raise UsageError(
            f"nobody has the id {unknown[0]!r}; the ids are {_listed(known) or 'none'}"
        )
    return rows


def _ids(column: Array) -> list[int]:
    return np.unique(column[column != NO_ID]).tolist()


def _listed(items: Sequence[object]) -> str:
    rest = len(items) - _MOST_LISTED
    return ", ".join(map(str, items[:_MOST_LISTED])) + (f" and {rest} more" if rest > 0 else "")
