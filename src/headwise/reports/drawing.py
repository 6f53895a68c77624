"""Boxes, axes and angles on a picture."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM
from headwise.head import Head
from headwise.io.images import ImageLike, as_still
from headwise.reports.labels import FONT, Label, line_width, place_labels

type Colour = tuple[int, int, int]

AXIS_COLOURS = ((235, 70, 60), (60, 200, 90), (60, 140, 255))  # image right, up, and the nose
_BOX_COLOUR, _TEXT_COLOUR, _LABEL_COLOUR = (255, 215, 70), (255, 255, 255), (20, 20, 20)
_FRACTION_BITS = 4


def draw(image: ImageLike, heads: Iterable[Head], *, bgr: bool = False) -> Array:
    """Draw each head's box, axes and angles on a copy of its picture.

    The blue axis is the nose, the green one is up, and the red one starts out to the picture's
    right. Labels cover neither a face nor each other: in a crowd they shrink, move aside with a
    line to their head, or are left out.

    Args:
        image: the picture that the heads were found in: an array, a path or a PIL image.
        heads: from `Estimator.estimate` or `Tracker.update`.
        bgr: the array is in OpenCV's channel order, and so is the result.

    Returns:
        Bytes of shape (height, width, 3). `image` is not changed.

    Raises:
        InputError: `image` is not a picture.

    Example:
        >>> image = cv2.imread("photo.jpg")  # doctest: +SKIP
        >>> heads = headwise.Estimator().estimate(image, bgr=True)  # doctest: +SKIP
        >>> cv2.imwrite("drawn.jpg", headwise.draw(image, heads, bgr=True))  # doctest: +SKIP
    """
    pixels, colour, _ = as_still(image, bgr)
    canvas = _drawn(colour() if colour else pixels, list(heads))
    return cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR) if bgr else canvas


def annotated(frame: Frame, heads: Sequence[Head]) -> Array:
    """An RGB copy; depth alone is shown in grey, with near as bright."""
    picture = frame.shown()
    return _drawn(as_bytes(picture) if isinstance(picture, np.ndarray) else picture.rgb(), heads)


def draw_on_planes(yuv: Sequence[Array], from_rgb: Array, heads: Sequence[Head]) -> None:
    """In place, on a video frame's luma and half-size chroma, which saves converting it twice."""
    strokes, labels = _strokes(heads), place_labels(heads, *yuv[0].shape[::-1])
    for number, (plane, row) in enumerate(zip(yuv, from_rgb.tolist(), strict=True)):

        def ink(colour: Colour, row: list[float] = row) -> tuple[float, ...]:
            return (row[0] * colour[0] + row[1] * colour[1] + row[2] * colour[2] + row[3],)

        _paint(plane, strokes, labels, ink, halved=number > 0)


def as_bytes(picture: Array) -> Array:
    """A picture as it is, or a depth map in grey."""
    if picture.dtype == np.uint8:
        return picture
    known = picture > 0
    near, far = np.percentile(picture[known], (1, 95)) if known.any() else (0, 1)
    grey = np.clip(255 - 200 * (picture - near) / (far - near + 1), 40, 255)
    return np.asarray(grey * known, np.uint8)


def axis_lines(head: Head) -> Array:
    """Pixels (4, 2): between the eyes, then the tips of the three axes.

    They are drawn from the rotation as the picture shows it, whatever axes it is reported in.
    """
    face = Region.around(head.box)
    return axis_points(head.line_of_sight_matrix) * face.side + face[:2]


def axis_points(rotations: Array) -> Array:
    """The same from the middle of the box, in its longer side: (..., 4, 2) for (..., 3, 3)."""
    eyes = (rotations @ -CENTRE_FROM_EYES_MM / REGION_SIDE_MM)[..., None, :]
    tips = eyes + rotations.swapaxes(-1, -2) * ((0.45,), (-0.45,), (-0.75,))
    return np.concatenate((eyes, tips), axis=-2)[..., :2]


def _drawn(picture: Array, heads: Sequence[Head]) -> Array:
    canvas = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture.copy()
    _paint(canvas, _strokes(heads), place_labels(heads, *canvas.shape[1::-1]), tuple)
    return canvas


type _Stroke = tuple[Array, Colour, int]
"""The points of a line in fixed-point pixels, its colour and its width."""


def _strokes(heads: Sequence[Head]) -> list[_Stroke]:
    strokes = []
    for head in heads:
        x, y, w, h = map(round, head.box)
        box = np.array(((x, y), (x + w, y), (x + w, y + h), (x, y + h), (x, y)))
        axes, width = _fixed(axis_lines(head)), line_width(head)
        strokes.append((_fixed(box), _BOX_COLOUR, width))
        strokes += [(axes[[0, n]], colour, width + 1) for n, colour in enumerate(AXIS_COLOURS, 1)]
    return strokes


def _fixed(points: Array) -> Array:
    return np.rint(points * (1 << _FRACTION_BITS)).astype(np.int32)


def _paint(
    canvas: Array,
    strokes: list[_Stroke],
    labels: list[Label],
    ink: Callable[[Colour], tuple[float, ...]],
    halved: bool = False,
) -> None:
    ties = [
        (_fixed(np.reshape(label.tie, (2, 2))), _BOX_COLOUR, 4 if label.touches else 1)
        for label in labels
    ]
    for points, colour, width in ties + strokes:
        width, bits = (width + halved) >> halved, _FRACTION_BITS + halved
        cv2.polylines(canvas, [points], False, ink(colour), width, cv2.LINE_AA, bits)
    for text, corners, *_ in labels:
        left, top, right, bottom = (side >> halved for side in corners)
        patch = canvas[top:bottom, left:right]
        patch[:] = ink(_LABEL_COLOUR)
        for row, line in enumerate(() if halved else text.lines, 1):  # white has no chroma
            start, white = (2, row * text.line_height - text.descent), ink(_TEXT_COLOUR)
            cv2.putText(patch, line, start, FONT, text.scale, white, text.thickness, cv2.LINE_AA)
