"""Depth maps in millimetres, from files and arrays."""

import struct
from os import PathLike
from pathlib import Path

import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading
from headwise.io.images import decode_unchanged, open_picture
from headwise.io.pages import frame_pages
from headwise.limits import MAX_DEPTH_PIXELS, MAX_DEPTH_RUNS, check_pixels

type DepthLike = str | PathLike[str] | Array

_STATE_SCALE = "state the millimetres in one unit with depth_scale (--depth-scale)"
_MOST_METRES, _LEAST_MILLIMETRES = 12.0, 150.0  # for the nearest tenth of a scene


def as_depth_mm(depth: DepthLike, scale: float | None = None) -> Array:
    """uint16 or float32, with zero for holes. `scale` is the millimetres in one unit."""
    if isinstance(depth, np.ndarray):
        return _in_millimetres(depth, scale)
    if not isinstance(depth, str | PathLike):
        raise InputError(f"expected depth as a path or an array, got {type(depth).__name__}")
    with reading(depth, "a depth map"):
        return _in_millimetres(_read(Path(depth)), scale)


def _read(path: Path) -> Array:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return np.load(path, mmap_mode="r", allow_pickle=False)
    if suffix == ".bin":
        with path.open("rb") as file:
            return parse_biwi_depth(file.read(8 + 2 * MAX_DEPTH_PIXELS + 8 * MAX_DEPTH_RUNS))
    with open_picture(path, MAX_DEPTH_PIXELS) as picture:
        if (count := len(frame_pages(picture))) > 1:
            raise InputError(f"holds {count} depth maps; save each as a file of its own")
        if picture.format == "PPM" and picture.mode != "F":  # Pillow stretches it to its maximum
            return decode_unchanged(picture)
        from PIL import ImageOps

        return np.asarray(ImageOps.exif_transpose(picture))


def parse_biwi_depth(data: bytes) -> Array:
    """Biwi's run-length format: a size, then counts of empty and filled pixels with the values."""
    if len(data) < 8:
        raise InputError("is too short to be Biwi depth")
    width, height = struct.unpack_from("<ii", data)
    check_pixels(width, height, MAX_DEPTH_PIXELS)
    depth, pixel, offset = np.zeros(width * height, np.int16), 0, 8
    for _ in range(MAX_DEPTH_RUNS):
        if offset + 8 > len(data):
            raise InputError(f"ends after {pixel} of {depth.size} pixels")
        empty, filled = struct.unpack_from("<ii", data, offset)
        pixel, offset = pixel + empty, offset + 8
        if empty < 0 or filled < 0 or pixel + filled > depth.size:
            raise InputError(f"has a run at byte {offset - 8} that does not fit {width}x{height}")
        if offset + 2 * filled > len(data):
            raise InputError(f"ends after {pixel} of {depth.size} pixels")
        depth[pixel : pixel + filled] = np.frombuffer(data, "<i2", filled, offset)
        pixel, offset = pixel + filled, offset + 2 * filled
        if pixel == depth.size:
            return depth.reshape(height, width)
    raise InputError(f"has more than {MAX_DEPTH_RUNS} runs")


def _in_millimetres(depth: Array, scale: float | None) -> Array:
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or depth.dtype.kind not in "uif":
        raise InputError(
            f"expected depth as one channel of numbers, got shape {depth.shape} of {depth.dtype}; "
            "a coloured preview holds no distances"
        )
    check_pixels(depth.shape[1], depth.shape[0], MAX_DEPTH_PIXELS)
    if scale is None:
        scale = _evident_scale(depth)
    elif not 0 < scale < np.inf:
        raise InputError(f"the depth scale must be a positive number, got {scale}")
    if depth.dtype == np.uint16 and scale == 1:
        return np.ascontiguousarray(depth)
    with np.errstate(over="ignore", invalid="ignore"):
        millimetres = np.multiply(depth, scale, dtype=np.float32, order="C", casting="unsafe")
    millimetres[~((millimetres > 0) & (millimetres < 65535))] = 0
    return np.asarray(millimetres)


def _evident_scale(depth: Array) -> float:
    if depth.dtype.itemsize == 1:
        raise InputError(f"8-bit depth has ambiguous units: {_STATE_SCALE}")
    for step in (12, 1):  # a sample is enough, unless nearly all is holes
        sample = depth[::step, ::step]
        known = sample[(sample > 0) & (sample < np.inf)]
        if len(known) >= 20:
            break
    if not len(known):
        return 1.0
    near = float(np.partition(known, len(known) // 10)[len(known) // 10])
    if near >= _LEAST_MILLIMETRES or np.median(known) >= 2 * _LEAST_MILLIMETRES + 200:
        return 1.0
    if depth.dtype.kind == "f" and near <= _MOST_METRES and np.nanmax(depth) != 1:
        return 1000.0
    raise InputError(
        f"depth from {known.min():g} to {known.max():g} has ambiguous units, being neither "
        f"plainly millimetres nor metres: {_STATE_SCALE}"
    )
