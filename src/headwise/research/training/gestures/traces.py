"""Real head motion: a Parquet file with one clip a row, described in docs/gestures.md."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from headwise.arrays import Array
from headwise.errors import reading
from headwise.geometry import rotations


@dataclass(frozen=True, eq=False)
class Trace:
    source: str
    subject: str
    split: str
    label: str  # a gesture, `none`, `unsure` or `unlabelled`
    annotated: tuple[str, ...]  # the gestures that the label speaks of
    spans: tuple[tuple[str, float, float], ...]
    times: Array
    matrices: Array

    def judges(self, gesture: str) -> bool:
        """Whether the label says if the clip has this gesture."""
        return gesture in self.annotated and self.label != "unsure"


def load_traces(path: Path) -> list[Trace]:
    with reading(path, "a table of head motion"):
        return [_trace(row) for row in pq.read_table(path).to_pylist()]


def _trace(row: dict) -> Trace:
    times = np.array(row["time_s"], float)
    angles = np.array([row["yaw"], row["pitch"], row["roll"]], float).T
    kept = np.isfinite(angles).all(axis=1) & (np.diff(times, prepend=-np.inf) > 0)
    return Trace(
        **{name: row[name] for name in ("source", "subject", "split", "label")},
        annotated=tuple(row["annotated"]),
        spans=tuple((span["gesture"], span["start_s"], span["end_s"]) for span in row["spans"]),
        times=times[kept],
        matrices=rotations.from_euler(angles[kept]),
    )
