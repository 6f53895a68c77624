"""Model files: a zip of `model.json`, NumPy arrays and ONNX networks. Nothing in one is code."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from headwise.arrays import Array
from headwise.errors import ModelError, reading
from headwise.io.files import replacing
from headwise.limits import MAX_MODEL_BYTES, MAX_TEXT_BYTES

FORMAT_VERSION = 2
SUFFIX = ".headwise"
SHIPPED = ("default", "accurate", "svr", "svr-rgbd", "rvm", "rvm-cascade")
SHIPPED_FOLDER = Path(__file__).parents[1] / "shipped"


@dataclass
class Archive:
    description: dict[str, Any]
    members: dict[str, bytes] = field(default_factory=dict, repr=False)

    def network(self, name: str) -> bytes:
        return self.members[f"{name}.onnx"]

    def arrays(self, folder: str) -> dict[str, Array]:
        arrays = {
            name[len(folder) + 1 : -4]: np.load(io.BytesIO(content), allow_pickle=False)
            for name, content in self.members.items()
            if name.startswith(f"{folder}/")
        }
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ModelError("holds numbers that are not finite")
        return arrays

    def add_arrays(self, folder: str, arrays: dict[str, Array]) -> None:
        for name, array in arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            self.members[f"{folder}/{name}.npy"] = buffer.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        text = json.dumps({**self.description, "format_version": FORMAT_VERSION}, indent=1)
        with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as file:
            for name, content in {"model.json": text.encode(), **self.members}.items():
                # ZipInfo's fixed date keeps a rebuilt model identical.
                file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def model_path(model: str | PathLike[str]) -> Path:
    path = SHIPPED_FOLDER / f"{model}{SUFFIX}" if model in SHIPPED else Path(model)
    if not path.is_file():
        raise ModelError(f"{model}: is neither a model file nor one of {', '.join(SHIPPED)}")
    return path


def open_archive(model: str | PathLike[str]) -> Archive:
    """A shipped name, or a path."""
    with reading(model, "a model", ModelError), zipfile.ZipFile(model_path(model)) as file:
        entries = file.infolist()
        if (
            sum(entry.file_size for entry in entries) > MAX_MODEL_BYTES
            or file.getinfo("model.json").file_size > MAX_TEXT_BYTES
        ):
            raise ModelError(f"unpacks to more than the limit of {MAX_MODEL_BYTES // 10**6} MB")
        members = {entry.filename: _unpack(file, entry) for entry in entries}
        description = json.loads(members.pop("model.json"))
        if (version := description["format_version"]) > FORMAT_VERSION:
            raise ModelError(
                f"has format version {version}, from a newer headwise; "
                f"this one reads up to {FORMAT_VERSION}, so upgrade it"
            )
        return Archive(description, members)


def _unpack(file: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # Only deflate stops at the size asked for, which matters if the stated size is false.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ModelError("uses a compression other than deflate")
    with file.open(entry) as member:
        return member.read(entry.file_size + 1)
