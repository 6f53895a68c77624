"""An evaluation's plots and pictures."""

import io
from contextlib import AbstractContextManager

import cv2
import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.geometry.face import REGION_SIDE_MM
from headwise.geometry.registration import register
from headwise.reports.drawing import AXIS_COLOURS, annotated, as_bytes, axis_points
from headwise.reports.page import Html, tag
from headwise.research.datasets import Label

ANGLE_COLOURS = {"yaw": "#3b82e6", "pitch": "#e0622a", "roll": "#2c9a52"}  # on white or dark
_SIZE_IN = (3.5, 2.6)  # so that the text can be read on a phone
_CASE_PX, _CASE_MARGIN = 240, 1.6
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "headwise", "font.size": 9}


def new_figure() -> Figure:
    return Figure(_SIZE_IN, layout="constrained")


def plotting() -> AbstractContextManager[None]:
    """A user's own style must not change the black that `as_figure` relies on."""
    return style.context(["default", _STYLE])


def as_figure(figure: Figure, caption: str) -> Html:
    """As SVG whose black is the page's text colour. Users' text goes only in the caption."""
    text = io.StringIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", transparent=True, metadata=unsigned)
    svg = text.getvalue().partition("<svg")[2].replace("#000000", "currentColor")
    return tag("figure", Html(f"<svg{svg}"), tag("figcaption", caption))


def case_picture(frame: Frame, label: Label, answer: Array) -> Array:
    """The face, with the answer's axes in colour over the label's in white."""
    assert label.rotation is not None
    picture = _as_the_model_saw(frame)
    face = _face(frame, label)
    scale = _CASE_PX / (face.side * _CASE_MARGIN)
    warp = np.column_stack((np.eye(2) * scale, _CASE_PX / 2 - scale * np.array(face[:2])))
    crop = cv2.warpAffine(picture, warp, (_CASE_PX, _CASE_PX), borderValue=(128,) * 3)
    sight = frame.camera.sight(face.x, face.y).rotation if frame.camera else np.eye(3)
    for rotation, colours, width in (
        (label.rotation, [(0, 0, 0)] * 3, 4),  # depth is nearly white
        (label.rotation, [(255, 255, 255)] * 3, 2),
        (answer, AXIS_COLOURS, 3),
    ):
        points = axis_points(sight.T @ rotation) * face.side * scale + _CASE_PX / 2
        origin, *tips = np.rint(points).astype(int).tolist()
        for tip, colour in zip(tips, colours, strict=True):
            cv2.line(crop, origin, tip, colour, width, cv2.LINE_AA)
    return crop


def _as_the_model_saw(frame: Frame) -> Array:
    """With `--use depth` the picture is blank, so the depth takes its place."""
    if frame.image is None or frame.depth_mm is None or frame.image.any():
        return annotated(frame, [])
    size = frame.image.shape[1], frame.image.shape[0]
    if frame.camera and frame.depth_camera:
        depth = register(frame.depth_mm, frame.depth_camera, frame.camera, size)
    else:
        depth = cv2.resize(frame.depth_mm, size, interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(as_bytes(depth), cv2.COLOR_GRAY2RGB)


def _face(frame: Frame, label: Label) -> Region:
    if label.box:
        return Region.around(label.box)
    if label.position_mm is not None and frame.camera:
        x, y = frame.camera.project(label.position_mm[None])[0]
        return Region(x, y, REGION_SIDE_MM * frame.camera.fx / label.position_mm[2])
    height, width = frame.pixels.shape[:2]
    return Region(width / 2, height / 2, max(width, height) / _CASE_MARGIN)
