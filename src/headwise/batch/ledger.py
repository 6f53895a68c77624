"""What a study published, and from which inputs. Only those files are ever replaced or moved."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from headwise.errors import reading
from headwise.io.files import free_name, replacing
from headwise.io.ownership import not_ours
from headwise.io.rows import Columns, Row
from headwise.io.tables import open_table


@dataclass(frozen=True)
class Edition:
    """What a table is made from."""

    root: str  # the study's folder
    scope: str  # the video or folder of photos that it is about; empty for the whole study
    inputs: list[str]  # each one's size and name
    state: str  # changes whenever the poses of that scope could
    options: str = ""  # of the analysis, for a table that is not of poses


@dataclass(frozen=True)
class _Entry:
    name: str
    edition: Edition
    hashes: list[str]  # two while one file takes the place of another
    stamp: list[int] | None = None  # size and time, which save hashing an untouched file


class Ledger:
    """One small record for each file, in a hidden folder that also holds what was set aside."""

    def __init__(self, output: Path, hidden: Path) -> None:
        self._output, self._records = output, hidden / "published"
        self.aside_folder = hidden / "set-aside"
        self.set_aside: list[str] = []
        self.left_changed: list[str] = []
        self._entries = {e.name: e for e in map(_read, self._records.glob("[!.]*.json"))}

    @property
    def editions(self) -> dict[str, Edition]:
        return {name: entry.edition for name, entry in self._entries.items()}

    def lists(self, name: str) -> bool:
        return name in self._entries

    def is_ours(self, name: str) -> bool:
        """We published it, and nobody has changed it since."""
        path, entry = self._output / name, self._entries.get(name)
        if not entry or not path.is_file() or path.is_symlink():
            return False
        return _stamp(path) == entry.stamp or _hash(path) in entry.hashes

    def is_current(self, name: str, edition: Edition) -> bool:
        """Even if the user has since added notes to it."""
        entry = self._entries.get(name)
        if not entry or not entry.stamp or not (self._output / name).is_file():
            return False
        return (entry.edition.state, entry.edition.options) == (edition.state, edition.options)

    def check(self, name: str) -> None:
        if os.path.lexists(self._output / name) and not self.is_ours(name):
            raise not_ours(self._output / name)

    def publish(
        self,
        name: str,
        edition: Edition,
        columns: Columns,
        rows: Iterable[Row],
        named: bool = False,
    ) -> None:
        """A table that the user `named` is replaced whoever wrote it."""
        path, earlier = self._output / name, self._entries.get(name)
        if self.is_current(name, edition) and (not named or self.is_ours(name)):
            if earlier and earlier.edition != edition:  # the study has moved
                self._record(replace(earlier, edition=edition))
            return
        if not named:
            self.check(name)
        with replacing(path) as draft:
            with open_table(draft, columns, keep_partial=False) as write:
                for row in rows:
                    write(row)
            hashes = [_hash(draft)]
            if earlier and not named and not set(earlier.edition.inputs) <= set(edition.inputs):
                self.retire(name)  # it holds rows that cannot be made again
            # Recorded first, so that after a kill either file is known as ours.
            self._record(_Entry(name, edition, hashes + (earlier.hashes if earlier else [])))
        self._record(_Entry(name, edition, hashes, _stamp(path)))

    def adopt(self, name: str, edition: Edition) -> None:
        path = self._output / name
        self._record(_Entry(name, edition, [_hash(path)], _stamp(path)))

    def retire(self, name: str, inputs_now: Collection[str] | None = None) -> None:
        """Set a file aside; or delete it, if all its inputs are among `inputs_now`."""
        path, entry = self._output / name, self._entries.get(name)
        if not entry:
            return
        if not self.is_ours(name):
            if os.path.lexists(path):
                self.left_changed.append(name)
        elif inputs_now is not None and set(entry.edition.inputs) <= set(inputs_now):
            path.unlink()
        else:
            # Another suffix, so that a search for tables does not count a person twice.
            target = free_name(self.aside_folder / f"{name}.old")
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
            self.set_aside.append(name)
        self._record_path(name).unlink(missing_ok=True)
        del self._entries[name]

    def _record_path(self, name: str) -> Path:
        return self._records / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}.json"

    def _record(self, entry: _Entry) -> None:
        with replacing(self._record_path(entry.name), durable=True) as draft:
            draft.write_text(json.dumps(asdict(entry)))
        self._entries[entry.name] = entry


def _read(path: Path) -> _Entry:
    with reading(path, "a study's record"):
        fields = json.loads(path.read_bytes())
        if Path(fields["name"]).anchor or ".." in Path(fields["name"]).parts:
            raise ValueError("it names a file outside the results")
        return _Entry(**fields | {"edition": Edition(**fields["edition"])})


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
