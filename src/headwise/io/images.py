"""Any picture as upright bytes, grey or RGB."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading, require
from headwise.io.listing import SINGLE_FRAME_SUFFIXES
from headwise.io.orientation import Orientation
from headwise.io.pages import ANIMATED_FORMATS, frame_pages
from headwise.limits import MAX_PIXELS, check_pixels

if TYPE_CHECKING:
    from PIL import Image

type ImageLike = str | PathLike[str] | Array | Image.Image

# Naming the formats keeps Pillow from those that it hands to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "GIF", "AVIF", "JPEG2000")
_LARGE_JPEG_PIXELS = 3_000_000  # decoding then takes far longer than estimating
_JPEG_END = b"\xff\xd9"
_EXIF_ORIENTATION, _BITS_PER_SAMPLE = 274, 258

type File = str | PathLike[str] | IO[bytes]


def open_picture(file: File, most: int = MAX_PIXELS) -> Image.Image:
    pillow = require("PIL.Image", "reading a picture from a file")
    for formats in (_FORMATS, ("HEIF",)):
        with suppress(pillow.UnidentifiedImageError):
            if "HEIF" in formats and "HEIF" not in pillow.OPEN:  # a program's own plugin stays
                require("pi_heif", "reading HEIC").register_heif_opener()
            picture = pillow.open(file, formats=formats)
            check_pixels(picture.width, picture.height, most)
            return picture
    raise InputError("is not a picture in a format that headwise reads")


def read_image(file: File, name: object = None, most: int = MAX_PIXELS) -> Array:
    """A file's one picture, in colour if it has any."""
    with reading(name or file, "a picture"), open_picture(file, most) as picture:
        _refuse_frames(picture)
        return _decode(picture)


class Still(NamedTuple):
    """One picture of a file."""

    pixels: Array  # for estimation, which needs only grey
    colour: Callable[[], Array] | None = None  # reads the colour that `pixels` left out
    time_s: float | None = None  # in an animation


def read_still(path: str | PathLike[str]) -> Still:
    with reading(path, "a picture"), open_picture(path) as picture:
        _refuse_frames(picture)
        return _still(picture)


def read_stills(path: str | PathLike[str]) -> Iterator[Still]:
    """Every frame of a TIFF stack or an animation, or a photo's only one."""
    with reading(path, "a picture"), open_picture(path) as picture:
        pages, time_s = frame_pages(picture), 0.0
        is_timed = len(pages) > 1 and picture.format in ANIMATED_FORMATS
        for page in pages:
            picture.seek(page)
            check_pixels(*picture.size)
            yield _still(picture)._replace(time_s=time_s if is_timed else None)
            time_s += (picture.info.get("duration") or 100) / 1000  # browsers' time for none


def count_frames(path: Path) -> tuple[int, bool]:
    """How many, and whether they have times. A bad file counts one, and fails when it is read."""
    if path.suffix.lower() not in SINGLE_FRAME_SUFFIXES:
        with suppress(InputError), reading(path, "a picture"), open_picture(path) as picture:
            return len(frame_pages(picture)), picture.format in ANIMATED_FORMATS
    return 1, False


def as_still(image: ImageLike, bgr: bool = False) -> Still:
    if isinstance(image, np.ndarray):
        return Still(_from_array(image, bgr))
    if isinstance(image, str | PathLike):
        return read_still(image)
    pillow = sys.modules.get("PIL.Image")  # whoever has one has imported it
    if not (pillow and isinstance(image, pillow.Image)):
        raise InputError(f"expected a path, array or PIL image, got {type(image).__name__}")
    with reading(getattr(image, "filename", "") or "the PIL image", "a picture"):
        return _still(image)


def decode_unchanged(picture: Image.Image) -> Array:
    """An unread file's numbers as they are stored, upright. Pillow scales some to other ranges."""
    page, file = picture.tell(), _content(picture)
    if picture.format == "TIFF":  # which OpenCV turns itself
        pages = cv2.imdecodemulti(file, cv2.IMREAD_UNCHANGED, None, (page, page + 1))[1]
        return _decoded(pages[0] if pages else None)
    return _orientation(picture).apply(_decoded(cv2.imdecode(file, cv2.IMREAD_UNCHANGED)))


def _refuse_frames(picture: Image.Image) -> None:
    if (count := len(frame_pages(picture))) > 1:
        raise InputError(f"holds {count} frames, not one picture; read it with headwise.track")


def _still(picture: Image.Image) -> Still:
    is_large = picture.width * picture.height >= _LARGE_JPEG_PIXELS
    is_jpeg = picture.format in ("JPEG", "MPO") and picture.mode == "RGB" and not picture.tell()
    path = getattr(picture, "filename", "")
    if not (is_large and is_jpeg and path and _is_unread(picture)):
        return Still(_decode(picture))
    content, colour = _content(picture), partial(read_image, path)
    if content[-2:].tobytes() == _JPEG_END:
        grey = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
        return Still(_orientation(picture).apply(_decoded(grey)), colour)
    with open_picture(path) as again:  # a little slower, but some OpenCVs fill in a cut file
        again.draft("L", None)
        return Still(_decode(again), colour)


def _decode(picture: Image.Image) -> Array:
    if _is_unread(picture) and _is_deep_colour(picture):  # Pillow would keep the top 8 bits
        return _from_array(decode_unchanged(picture), bgr=True)
    picture.load()  # a TIFF is turned by this, and loses its tag
    orientation = _orientation(picture)
    if picture.mode not in ("L", "RGB", "F") and not picture.mode.startswith("I"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    return orientation.apply(_from_array(np.asarray(picture), bgr=False))


def _is_unread(picture: Image.Image) -> bool:
    """So that its pixels are still those of its file, and not a caller's draft of them."""
    return bool(getattr(picture, "tile", None)) and not getattr(picture, "decoderconfig", None)


def _is_deep_colour(picture: Any) -> bool:
    if picture.mode not in ("RGB", "RGBA"):
        return False
    layout = picture.tile[0].args
    if picture.format == "TIFF":
        return max(picture.tag_v2.get(_BITS_PER_SAMPLE, (1,))) > 8
    if picture.format == "PPM":
        return isinstance(layout, tuple) and layout[-1] > 255
    return picture.format == "PNG" and ";16" in layout and not picture.is_animated


def _content(picture: Any) -> Array:
    if picture.filename and picture.format == "TIFF":  # a stack may be larger than memory
        return np.memmap(picture.filename, np.uint8, "r")
    picture.fp.seek(0)
    return np.frombuffer(picture.fp.read(), np.uint8)


def _decoded(pixels: Array | None) -> Array:
    if pixels is None:
        raise InputError("is truncated or damaged")
    return pixels


def _orientation(picture: Image.Image) -> Orientation:
    return Orientation.from_exif(picture.getexif().get(_EXIF_ORIENTATION, 1))


def _from_array(image: Array, bgr: bool) -> Array:
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim != 2 and (image.ndim != 3 or image.shape[2] not in (3, 4)):
        raise InputError(
            f"expected a picture of shape (height, width) or (height, width, 3 or 4), "
            f"got {image.shape}"
        )
    check_pixels(image.shape[1], image.shape[0])
    alpha = image[..., 3:] if image.ndim == 3 and image.shape[2] == 4 else None
    if alpha is not None:
        image = image[..., :3]
    if image.dtype != np.uint8:
        image = to_bytes(image)
    # Uniform alpha hides nothing; screen grabs leave it at zero.
    if alpha is not None and alpha.min() < alpha.max():
        opacity = (alpha[..., 0] / alpha.max()).astype(np.float32)
        image = cv2.blendLinear(image, np.full(image.shape, 128, np.uint8), opacity, 1 - opacity)
    if bgr and image.ndim == 3:
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    packed_rows = image.strides[1:] == ((1,) if image.ndim == 2 else (3, 1))
    return image if packed_rows and image.strides[0] > 0 else np.ascontiguousarray(image)


def to_bytes(image: Array) -> Array:
    """Nothing says how many bits are in use, so scale by the brightest values that are common."""
    if image.dtype.kind not in "uif":
        raise InputError(f"expected a picture of numbers, got {image.dtype}")
    values = np.nan_to_num(image.astype(np.float32), copy=False, posinf=0, neginf=0)
    step = max(int((values.size / 1e5) ** 0.5), 1)
    black, white = np.percentile(values[::step, ::step], (0.5, 99.5)).tolist()
    black, brightest = min(black, 0.0), float(values.max())
    if black == 0 and brightest <= 1 and white > 0.25:
        white = 1.0
    elif black == 0 and brightest <= 255 and white > 32:
        white = 255.0
    elif brightest < 1.5 * white:
        white = brightest
    values -= black
    return cv2.convertScaleAbs(np.maximum(values, 0), alpha=255 / ((white - black) or 1))
