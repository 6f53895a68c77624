"""Which of the pictures in one file are its frames, and not previews or masks of another."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL import Image

ANIMATED_FORMATS = ("PNG", "WEBP", "AVIF", "GIF")
_NEW_SUBFILE_TYPE, _REDUCED, _MASK = 254, 1, 4


def frame_pages(picture: Image.Image) -> list[int]:
    """Pillow's numbers for them. It is left at the first."""
    # A phone's JPEG may hold a gain map, a depth map or a second eye, which Pillow calls an MPO.
    if picture.format == "MPO" or not getattr(picture, "is_animated", False):
        return [picture.tell()]
    pages = list(range(picture.n_frames))  # type: ignore[attr-defined]
    if picture.format == "TIFF":
        pages = _tiff_pages(picture, pages)
    elif picture.format == "HEIF":  # thumbnails are not listed, but other by-products may be
        size = picture.size
        pages = [page for page in pages if _at(picture, page).size == size]
    elif picture.info.get("default_image"):  # what viewers without animated PNG show
        pages = pages[1:]
    picture.seek(pages[0])
    return pages


def _at(picture: Image.Image, page: int) -> Image.Image:
    picture.seek(page)
    return picture


def _tiff_pages(picture: Image.Image, pages: list[int]) -> list[int]:
    kept: list[int] = []
    size = (0, 0)
    for page in pages:
        kind = _at(picture, page).tag_v2.get(_NEW_SUBFILE_TYPE, 0)  # type: ignore[attr-defined]
        own_size = picture.size
        is_smaller = own_size[0] < size[0] and own_size[1] < size[1]
        # Many programs leave the levels of a pyramid unmarked.
        if not (kind & (_REDUCED | _MASK) or (is_smaller and _alike(picture, kept[-1], page))):
            kept.append(page)
            size = own_size
    return kept or pages[:1]


def _alike(picture: Image.Image, *pages: int) -> bool:
    from PIL import Image

    first, second = (
        np.asarray(_at(picture, page).convert("F").resize((8, 8), Image.Resampling.BOX))
        for page in pages
    )
    return bool(np.abs(first - second).mean() <= 0.1 * first.std())
