"""Labelled data sets, each converted to our conventions once, in its reader."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from headwise.errors import InputError
from headwise.research.datasets.own import read_labels
from headwise.research.datasets.parquet import read_parquet
from headwise.research.datasets.published import (
    find,
    read_aflw_style,
    read_biwi,
    read_youtube_faces,
)
from headwise.research.datasets.sample import Label, Sample

type Data = str | PathLike[str] | Sequence[Sample]

__all__ = ["Data", "Label", "Sample", "load_dataset"]


def load_dataset(data: Data, label_order: str = "headwise") -> list[Sample]:
    """`label_order` is the Euler order of the angles in a `labels.csv`."""
    if not isinstance(data, str | PathLike):
        return list(data)
    path = Path(data)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not (samples := _read(path, label_order)):
        raise InputError(
            f"{path}: holds no labelled pictures; expected a labels.csv, Parquet files, "
            "or Biwi, YouTube Faces, AFLW2000 or 300W-LP as distributed"
        )
    return samples


def _read(path: Path, order: str) -> list[Sample]:
    if path.is_file():
        return read_parquet(path) if path.suffix.lower() == ".parquet" else read_labels(path, order)
    if tables := [file for file in path.iterdir() if file.name.lower() == "labels.csv"]:
        return read_labels(tables[0], order)
    if (path / "headpose_DB").is_dir():
        return read_youtube_faces(path)
    if poses := find(path, "frame_*_pose.txt", "*/frame_*_pose.txt", "*/*/frame_*_pose.txt"):
        return read_biwi(poses)
    if files := find(path, "*.parquet"):
        return [sample for file in files for sample in read_parquet(file)]
    labels = find(path, "*.mat", "*/*.mat")
    return read_aflw_style([file for file in labels if file.with_suffix(".jpg").exists()])
