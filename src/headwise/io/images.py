"""Any picture as upright bytes, grey or RGB."""

from functools import cache
from os import PathLike
from typing import IO, TYPE_CHECKING, TypeAlias, Union

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading
from headwise.limits import MAX_PIXELS, check_pixels

if TYPE_CHECKING:
    from PIL import Image

ImageLike: TypeAlias = Union[str, PathLike[str], Array, "Image.Image"]

# Naming the formats keeps Pillow from those that it hands to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "GIF", "AVIF", "HEIF", "JPEG2000")


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def open_picture(file: str | PathLike[str] | IO[bytes], most: int = MAX_PIXELS) -> "Image.Image":
    from PIL import Image

    _register_heif()
    try:
        picture = Image.open(file, formats=_FORMATS)
    except Image.UnidentifiedImageError as error:
        raise InputError("is not a picture in a format that headwise reads") from error
    check_pixels(*picture.size, most)
    return picture


def read_image(
    file: str | PathLike[str] | IO[bytes], name: object = None, most: int = MAX_PIXELS
) -> Array:
    from PIL import ImageOps

    with reading(name or file, "a picture"), open_picture(file, most) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        return _from_pillow(picture)


def as_image(image: ImageLike, bgr: bool = False) -> Array:
    if isinstance(image, np.ndarray):
        return _from_array(image, bgr)
    if isinstance(image, str | PathLike):
        return read_image(image)
    from PIL import Image, ImageOps

    if not isinstance(image, Image.Image):
        raise InputError(f"expected a path, array or PIL image, got {type(image).__name__}")
    with reading(getattr(image, "filename", "") or "the PIL image", "a picture"):
        return _from_pillow(ImageOps.exif_transpose(image))


def _from_pillow(picture: "Image.Image") -> Array:
    if picture.mode not in ("L", "RGB", "F") and not picture.mode.startswith("I"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    return _from_array(np.asarray(picture), bgr=False)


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
        image = _to_bytes(image)
    # Uniform alpha hides nothing; screen grabs leave it at zero.
    if alpha is not None and alpha.min() < alpha.max():
        opacity = (alpha[..., 0] / alpha.max()).astype(np.float32)
        image = cv2.blendLinear(image, np.full(image.shape, 128, np.uint8), opacity, 1 - opacity)
    if bgr and image.ndim == 3:
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    packed_rows = image.strides[1:] == ((1,) if image.ndim == 2 else (3, 1))
    return image if packed_rows and image.strides[0] > 0 else np.ascontiguousarray(image)


def _to_bytes(image: Array) -> Array:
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
