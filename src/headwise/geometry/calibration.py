"""Calibration files, as the keyword arguments of `Camera`."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError
from headwise.limits import MAX_TEXT_BYTES

FORMAT_VERSION = 1
_REQUIRED = ("fx", "fy", "cx", "cy")
_OPTIONAL = ("width", "height", "distortion", "rotation", "translation_mm")
_MATRIX_KEYS = ("camera_matrix", "cameraMatrix", "K", "mtx")
_LENS_KEYS = ("distortion_coefficients", "dist_coeffs", "dist_coeff", "distCoeffs", "D", "dist")


def read_calibration(path: Path) -> dict[str, Any]:
    parsers = {".json": _json, ".cal": _biwi, ".yml": _opencv, ".yaml": _opencv, ".xml": _opencv}
    if path.suffix.lower() not in parsers:
        raise InputError(f"a calibration file ends in one of {', '.join(parsers)}")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"is over {MAX_TEXT_BYTES // 10**6} MB, too large for a calibration")
    return parsers[path.suffix.lower()](path.read_text(encoding="utf-8-sig"))


def write_calibration(path: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2)
    path.write_text(text + "\n", encoding="utf-8")


def _json(text: str) -> dict[str, Any]:
    fields = {key.strip().lower(): value for key, value in json.loads(text).items()}
    if fields.pop("format_version", 1) > FORMAT_VERSION:
        raise InputError("was saved by a newer headwise: upgrade to read it")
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


def _intrinsics(matrix: Array) -> dict[str, Any]:
    (fx, _, cx), (_, fy, cy), last = np.reshape(matrix, (3, 3)).tolist()
    if last != [0, 0, 1]:
        raise InputError(f"the camera matrix ends in {last}, expected [0, 0, 1]")
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}


def _biwi(text: str) -> dict[str, Any]:
    numbers = np.array(text.split(), float)
    if len(numbers) != 27:
        raise InputError(f"expected 27 numbers (K, 4 lens terms, R, t, size), found {len(numbers)}")
    return _intrinsics(numbers[:9]) | {
        "distortion": numbers[9:13],
        "rotation": numbers[13:22],
        "translation_mm": numbers[22:25],
        "width": int(numbers[25]),
        "height": int(numbers[26]),
    }


def _opencv(text: str) -> dict[str, Any]:
    text = text.lstrip()
    if not text.startswith(("%YAML", "<")):
        text = "%YAML:1.0\n" + text  # ROS writes the same keys without the header
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (cv2.error, SystemError) as error:
        raise InputError("is not valid OpenCV YAML or XML") from error
    if storage.getNode("fisheye_model").real() == 1 or storage.getNode(
        "distortion_model"
    ).string() in ("equidistant", "fisheye"):
        raise InputError("uses the fisheye lens model; undistort the pictures first")
    matrix = _numbers(storage, _MATRIX_KEYS)
    if not matrix:
        raise InputError(f"has no camera matrix under any of {', '.join(_MATRIX_KEYS)}")
    fields = _intrinsics(np.array(matrix)) | {"distortion": _numbers(storage, _LENS_KEYS)}
    for side in ("width", "height"):
        if size := _numbers(storage, (f"image_{side}",)):
            fields[side] = int(size[0])
    return fields


def _numbers(storage: cv2.FileStorage, keys: tuple[str, ...]) -> list[float]:
    def flatten(node: cv2.FileNode) -> list[float]:
        if node.isMap():
            return flatten(node.getNode("data"))
        if node.isSeq():
            return [value for i in range(node.size()) for value in flatten(node.at(i))]
        if not (node.isReal() or node.isInt()):
            raise InputError(f"{key} holds '{node.string()}', which is not a number")
        return [node.real()]

    key = next((key for key in keys if not storage.getNode(key).empty()), None)
    return flatten(storage.getNode(key)) if key else []
