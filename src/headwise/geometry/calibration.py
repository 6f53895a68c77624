"""Calibration files, as the keyword arguments of `Camera`."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headwise.errors import InputError, require
from headwise.geometry.calibration_keys import camera_fields, intrinsics
from headwise.limits import MAX_TEXT_BYTES

FORMAT_VERSION = 1
SUFFIXES = (".json", ".yaml", ".yml", ".xml", ".cal")
_REQUIRED = ("fx", "fy", "cx", "cy")
_OPTIONAL = ("width", "height", "distortion", "rotation", "translation_mm")


def read_calibration(path: Path) -> dict[str, Any]:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"a calibration file ends in one of {', '.join(SUFFIXES)}")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"is over {MAX_TEXT_BYTES // 10**6} MB, too large for a calibration")
    text = path.read_text(encoding="utf-8-sig").lstrip()
    if suffix == ".cal":
        return _biwi(text)
    if suffix == ".json":
        return _json(json.loads(text))
    # OpenCV's dialect, which its header gives away, is not YAML to any other parser.
    return camera_fields(_opencv(text) if text.startswith(("%YAML:", "<")) else _yaml(text))


def write_calibration(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2)
    path.write_text(text + "\n", encoding="utf-8")


def _json(content: Any) -> dict[str, Any]:
    is_map = isinstance(content, dict)
    fields = {key.strip().lower(): value for key, value in content.items()} if is_map else {}
    if fields.pop("format_version", 1) > FORMAT_VERSION:
        raise InputError("was saved by a newer headwise: upgrade to read it")
    if not {"cx", "cy"} & set(fields):  # another program's
        return camera_fields([content])
    # A misspelt "distortion" that is passed over would give wrong angles without a word.
    if unknown := set(fields) - {*_REQUIRED, *_OPTIONAL}:
        known = ", ".join(_REQUIRED + _OPTIONAL)
        raise InputError(f"unknown keys {', '.join(sorted(unknown))}: a camera has {known}")
    if missing := [key for key in _REQUIRED if fields.get(key) is None]:
        raise InputError(f"lacks {', '.join(missing)}")
    return {
        key: int(value) if key in ("width", "height") else value
        for key, value in fields.items()
        if value is not None
    }


def _biwi(text: str) -> dict[str, Any]:
    numbers = np.array(text.split(), float)
    if len(numbers) != 27:
        raise InputError(f"expected 27 numbers (K, 4 lens terms, R, t, size), found {len(numbers)}")
    return intrinsics(numbers[:9].tolist()) | {
        "distortion": numbers[9:13],
        "rotation": numbers[13:22],
        "translation_mm": numbers[22:25],
        "width": int(numbers[25]),
        "height": int(numbers[26]),
    }


def _yaml(text: str) -> list[Any]:
    """Every document, with all values as text: no tag is obeyed, and `1e-05` is left to `float`."""
    yaml = require("yaml", "reading YAML")
    try:
        return list(yaml.load_all(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise InputError(f"is not valid YAML: {' '.join(str(error).split())}") from error


def _opencv(text: str) -> list[Any]:
    def plain(node: cv2.FileNode) -> Any:
        if node.isMap():
            return {key: plain(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
        if node.isSeq():
            return [plain(node.at(index)) for index in range(node.size())]
        return node.real() if node.isReal() or node.isInt() else node.string()

    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (cv2.error, SystemError) as error:
        raise InputError("is not valid OpenCV YAML or XML") from error
    return [plain(storage.root())]
