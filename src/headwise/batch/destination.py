"""Where a study's files go."""

import hashlib
import os
from pathlib import Path

from headwise.batch.ledger import Edition, Ledger
from headwise.errors import UsageError
from headwise.io.tables import TABLE_SUFFIXES

# No study has this input, so such a table is always set aside, and never overwritten.
_UNKNOWN = Edition(root="", scope="", inputs=["unknown"], state="")


class Destination:
    """Names are relative to `folder`. A scope is a video's or a photo table's name, or empty."""

    def __init__(self, output: Path, suffix: str) -> None:
        self.one_table: str | None = None
        if output.suffix.lower() in TABLE_SUFFIXES and not output.is_dir():
            self.folder, self.one_table = output.parent, output.name
            self._prefix, self._suffix = f"{output.stem}.", output.suffix
            # `all.csv` and `all.parquet` share `all.failures.csv`, and so its record.
            parts, records = f".{output.name}.parts", f".{output.stem}.study"
        elif output.exists() and not output.is_dir():
            raise UsageError(
                f"{output}: expected a folder, or a file in {', '.join(TABLE_SUFFIXES)}"
            )
        else:
            self.folder, self._prefix, self._suffix = output, "", suffix
            parts, records = ".headwise-parts", ".headwise-study"
        self.parts, self.records = self.folder / parts, self.folder / records
        self.failures = f"{self._prefix}failures.csv"

    def was_named(self, name: str) -> bool:
        """As the one table, in this format or another."""
        return bool(self.one_table) and f"{os.path.splitext(name)[0]}." == self._prefix

    def poses(self, scope: str) -> str | None:
        if self.one_table:
            return None if scope else self.one_table
        return f"{scope}{self._suffix}" if scope else None

    def analysis(self, scope: str, name: str) -> str:
        if not scope:
            return f"{self._prefix}{name}{self._suffix}"
        if self.one_table:
            return f"{self._prefix}{name}/{scope}{self._suffix}"
        return f"{scope}.{name}{self._suffix}"

    def adopt_unrecorded(self, ledger: Ledger) -> None:
        """0.2.0 stamped each table's name among its parts, and did not record the inputs."""
        stamps = {stamp.stem: stamp for stamp in self.parts.glob("*.published")}
        if not stamps:
            return
        for path in () if self.one_table else self.folder.rglob("*"):
            name = path.relative_to(self.folder)
            scope = os.fsencode(name.with_name(name.stem.removesuffix(".partial") or "-"))
            stamp = stamps.get(hashlib.sha256(scope).hexdigest()[:32])
            if stamp and path.is_file() and f" {path.suffix} " in stamp.read_text():
                ledger.adopt(name.as_posix(), _UNKNOWN)
        failures = self.folder / self.failures
        if failures.is_file() and failures.read_bytes().startswith(b"source,cause\n"):
            ledger.adopt(self.failures, _UNKNOWN)
        for stamp in stamps.values():
            stamp.unlink()
