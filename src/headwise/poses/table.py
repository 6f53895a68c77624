"""Poses as columns of NumPy arrays."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.face import CENTRE_FROM_EYES_MM
from headwise.io.listing import IMAGE_SUFFIXES, ONLY_DEPTH_SUFFIXES
from headwise.io.rows import KNOWN_COLUMNS, Columns, Row
from headwise.poses.provenance import Provenance

NO_ID = -1
"""The `track_id` of a head in a still, and of a frame with nobody in it."""

_ROWS_A_CHUNK = 2000


class PoseTable:
    """One row a head, and one row for each frame with nobody in it. It is never changed.

    A missing number is NaN, a missing whole number `NO_ID`, and missing text None.
    `face_visible` is False in a frame with nobody.
    `table["yaw"]` is a column, and `table[mask]` a table of those rows.

    Example:
        for name, source in table.by_source().items():
            every_time = source.frame_times
            for track_id, person in source.by_person().items():
                print(name, track_id, person.times, person.rotations, person.boxes)
    """

    def __init__(self, columns: dict[str, Array], provenance: Provenance | None = None) -> None:
        self.columns = columns
        self._provenance = provenance  # of the table that this is a part of

    def __len__(self) -> int:
        return len(self.columns["frame"])

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.columns[key]
        return self._part(key, self.provenance)

    def _part(self, rows: Any, provenance: Provenance | None) -> PoseTable:
        return PoseTable({name: values[rows] for name, values in self.columns.items()}, provenance)

    @cached_property
    def provenance(self) -> Provenance:
        """That of the first source; all None for a table from 0.2.0."""
        if self._provenance:
            return self._provenance
        return Provenance.parse(next(filter(None, self.columns.get("made_with", ())), ""))

    def with_column(self, name: str, values: Array | None) -> PoseTable:
        """A copy with that column replaced, added before `made_with` or, for None, left out."""
        names = list(self.columns)
        if name not in names:
            names.insert(names.index("made_with") if "made_with" in names else len(names), name)
        columns = ((n, values if n == name else self.columns[n]) for n in names)
        return PoseTable({n: cells for n, cells in columns if cells is not None}, self._provenance)

    def by_source(self) -> dict[str, PoseTable]:
        """Each video or still, in the table's order, with its rows in the order of its frames.

        Pictures that were tracked as one video are one source, named after their folder.
        A source that the table holds twice is `NAME` and `NAME (2)`.
        """
        return {n: self._part(_as_slice(rows), None) for n, rows in self.source_rows().items()}

    def source_rows(self) -> dict[str, Array]:
        """The row numbers of each part that `by_source` gives."""
        sources: dict[str, Array] = {}
        for name, rows in _sources(self):
            unique, repeat = name, 1
            while unique in sources:
                repeat += 1
                unique = f"{name} ({repeat})"
            sources[unique] = rows[np.argsort(self["frame"][rows], kind="stable")]
        return sources

    def by_person(self) -> dict[int, PoseTable]:
        """The rows of each id of one source, from the lowest. Heads in stills have no id."""
        ids = self["track_id"]
        people = (rows for rows in _groups(ids) if ids[rows[0]] != NO_ID)
        return {int(ids[rows[0]]): self[rows] for rows in people}

    @cached_property
    def heads(self) -> PoseTable:
        """Without the rows of frames with nobody."""
        return self[~np.isnan(self["yaw"])]

    @property
    def face_visible(self) -> Array:
        """(n,); True for every head of a table without that column."""
        return self["face_visible"] if "face_visible" in self.columns else ~np.isnan(self["yaw"])

    @property
    def faces(self) -> PoseTable:
        """The rows whose pose was read from a face. The others are too rough to show movement."""
        visible = self.face_visible
        return self if visible.all() else self[visible]

    @property
    def timed(self) -> bool:
        """Whether any row is from a video."""
        return not np.isnan(self["time_s"]).all()

    @cached_property
    def frames(self) -> Array:
        """The numbers of the frames of one source that were read, with or without a head."""
        return np.unique(self["frame"])

    @cached_property
    def frame_times(self) -> Array:
        """Their seconds, which `searchsorted(source.frames, person["frame"])` indexes."""
        return self["time_s"][np.unique(self["frame"], return_index=True)[1]]

    @property
    def times(self) -> Array:
        """Seconds, (n,)."""
        return self["time_s"]

    @property
    def boxes(self) -> Array:
        """Left, top, width and height in pixels, (n, 4)."""
        return self._stacked("x y w h")

    @property
    def angles(self) -> Array:
        """Yaw, pitch and roll in degrees, (n, 3)."""
        return self._stacked("yaw pitch roll")

    @property
    def sigma_deg(self) -> Array:
        """(n,); NaN from a model that gives none."""
        return self._stacked("sigma_deg")[:, 0]

    @property
    def positions_mm(self) -> Array:
        """(n, 3); NaN without a camera."""
        return self._stacked("x_mm y_mm z_mm")

    @property
    def rotations(self) -> Array:
        """From head axes to those that `reference` names, (n, 3, 3)."""
        return rotations.from_euler(self.angles)

    @property
    def raw_rotations(self) -> Array:
        """The same before smoothing where the table has that, and else `rotations`."""
        raw = self._stacked("raw_yaw raw_pitch raw_roll")
        return rotations.from_euler(np.where(np.isnan(raw), self.angles, raw))

    def unaligned(self) -> tuple[Array, Array]:
        """Rotations and positions of one source, without its camera tilt and neutral pose.

        They are in the camera's axes or, where there is no position, the line of sight's.
        A table from 0.2.0 does not record the two, so its rotations may be NaN.
        """
        made, reference, positions = self.provenance, self["reference"], self.positions_mm
        level, neutral = made.turns()
        turned = level.T @ neutral @ self.rotations
        if not made.neutral:
            turned[reference == "neutral"] = np.nan
        if not made.camera_tilt:  # with a position, the level axes serve as a camera's
            turned[(reference == "level") & np.isnan(positions[:, 2])] = np.nan
        return turned, positions @ level

    @property
    def line_of_sight_rotations(self) -> Array:
        """One source's rotations as the picture shows them: the identity looks at the lens."""
        turned, positions = self.unaligned()
        placed = ~np.isnan(positions[:, 2])
        x, y, z = (positions[placed] + turned[placed] @ CENTRE_FROM_EYES_MM).T
        to_ray = np.column_stack((y, -x, 0 * x, z + np.sqrt(x * x + y * y + z * z)))
        turned[placed] = rotations.from_quaternion(to_ray) @ turned[placed]
        return turned

    def _stacked(self, names: str) -> Array:
        missing = np.full(len(self), np.nan)
        return np.column_stack([self.columns.get(name, missing) for name in names.split()])

    @property
    def column_types(self) -> Columns:
        """As `open_table` takes them."""
        kinds = {"f": float, "i": int, "b": bool, "O": str}
        return {name: kinds[values.dtype.kind] for name, values in self.columns.items()}

    def rows(self) -> Iterator[Row]:
        """As `open_table` takes them."""
        for start in range(0, len(self), _ROWS_A_CHUNK):
            chunk = slice(start, start + _ROWS_A_CHUNK)
            nobody = np.isnan(self["yaw"][chunk])
            cells = (_cells(values[chunk], nobody) for values in self.columns.values())
            yield from map(list, zip(*cells, strict=True))

    @staticmethod
    def from_rows(columns: Columns, rows: Iterable[Row]) -> PoseTable:
        """From what `Layout` gives."""
        builder = TableBuilder(columns)
        builder.extend(rows)
        return builder.table()

    @classmethod
    def joined(cls, chunks: list[dict[str, Array]]) -> Self:
        """Empties the chunks column by column, so that the table is never held twice."""
        return cls({n: np.concatenate([c.pop(n) for c in chunks]) for n in list(chunks[0])})


class TableBuilder:
    """Gathers rows as they are made; only a few thousand are held as Python objects."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._waiting: list[Row] = []
        self._chunks: list[dict[str, Array]] = []

    def extend(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._waiting.append(row)
            if len(self._waiting) == _ROWS_A_CHUNK:
                self._pack()

    def table(self) -> PoseTable:
        """The rows so far, which the builder then forgets."""
        self._pack()
        chunks, self._chunks = self._chunks, []
        return PoseTable.joined(chunks)

    def _pack(self) -> None:
        rows, self._waiting = self._waiting, []
        cells = ((name, [row[n] for row in rows]) for n, name in enumerate(self._columns))
        self._chunks.append({name: as_column(name, column) for name, column in cells})


def as_column(name: str, cells: Any) -> Array:
    """An array from Python's numbers, text and None. Equal texts are held once."""
    kind = KNOWN_COLUMNS.get(name, str)
    if kind is str:
        once: dict[Any, Any] = {}
        return np.array([once.setdefault(cell, cell) for cell in cells], object)
    if kind is bool:
        return np.array(cells, bool)
    numbers = np.array(cells, float)
    return numbers if kind is float else np.nan_to_num(numbers, nan=NO_ID).astype(np.int64)


def _cells(values: Array, nobody: Array) -> list[Any]:
    if values.dtype == object:
        return values.tolist()
    cells = values.astype(object)
    if values.dtype == bool:
        cells[nobody] = None
    else:
        cells[np.isnan(values) if values.dtype.kind == "f" else values == NO_ID] = None
    return cells.tolist()


def _groups(keys: Array) -> list[Array]:
    """The rows of each key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _rows_by_text(cells: Array) -> dict[str, Array]:
    """In the order of their first rows. Only the first cell of each run is looked up."""
    starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1])[: len(cells)])
    texts: dict[str, int] = {}
    codes = np.array([texts.setdefault(text, len(texts)) for text in cells[starts]], int)
    lengths = np.diff(starts, append=len(cells))
    return dict(zip(texts, _groups(codes.repeat(lengths)), strict=True))


def _as_slice(rows: Array) -> Array | slice:
    """A run of rows is a view, and costs no memory."""
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows


def _sources(table: PoseTable) -> Iterator[tuple[str, Array]]:
    frames, ids, still = table["frame"], table["track_id"], np.isnan(table.times)
    groups = _rows_by_text(table["source"])
    for name, rows in _with_sequences_joined(groups, frames, still).items():
        pairs = frames[rows] * (ids[rows].max() + 2) + ids[rows]
        if still[rows[0]] or np.diff(np.sort(pairs)).all():
            yield name, rows
        else:
            restarts = np.flatnonzero(np.diff(frames[rows]) < 0) + 1
            yield from ((name, run) for run in np.split(rows, restarts))


def _with_sequences_joined(
    groups: dict[str, Array], frames: Array, still: Array
) -> dict[str, Array]:
    """With `--fps`, each row names its own picture, and only the frame numbers run on."""
    pictures = tuple(IMAGE_SUFFIXES | ONLY_DEPTH_SUFFIXES)
    parts: dict[str, list[Array]] = {}
    sequences: list[str] = []
    for name, rows in groups.items():
        if not still[rows[0]] and name.lower().endswith(pictures) and not np.ptp(frames[rows]):
            name = posixpath.dirname(name.replace("\\", "/")) or "."
            if name not in parts:
                sequences.append(name)
        parts.setdefault(name, []).append(rows)
    joined = {name: np.sort(np.concatenate(part)) for name, part in parts.items()}
    first = None
    for name in sequences:  # a pattern may run on through several folders
        if first and frames[joined[name]].min() > frames[joined[first]].max():
            joined[first] = np.concatenate((joined[first], joined.pop(name)))
        else:
            first = name
    return joined
