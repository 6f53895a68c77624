"""Boxes, axes and angles on a picture."""

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.frame import Frame
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM
from headwise.head import Head

AXIS_COLOURS = ((235, 70, 60), (60, 200, 90), (60, 140, 255))  # image right, up, and the nose
_BOX_COLOUR, _FONT = (255, 215, 70), cv2.FONT_HERSHEY_SIMPLEX


def axis_lines(head: Head) -> Array:
    """Pixels (4, 2): between the eyes, then the tips of the three axes.

    They are drawn from the rotation as the picture shows it, whatever axes it is reported in.
    """
    shown = head.matrix if head.to_picture is None else head.to_picture @ head.matrix
    eyes = shown @ -CENTRE_FROM_EYES_MM / REGION_SIDE_MM
    points = np.vstack((eyes, eyes + shown.T * ((0.45,), (-0.45,), (-0.75,))))
    return points[:, :2] * head.region.side + head.region[:2]


def annotated(frame: Frame, heads: list[Head]) -> Array:
    """An RGB copy; depth alone is shown in grey, with near as bright."""
    picture = _depth_picture(frame.pixels) if frame.image is None else frame.image
    canvas = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture.copy()
    for head in heads:
        x, y, w, h = (round(side) for side in head.box)
        thickness = max(round(head.region.side / 80), 1)
        cv2.rectangle(canvas, (x, y), (x + w, y + h), _BOX_COLOUR, thickness, cv2.LINE_AA)
        origin, *tips = np.rint(axis_lines(head) * 16).astype(int).tolist()
        for tip, colour in zip(tips, AXIS_COLOURS, strict=True):
            cv2.line(canvas, origin, tip, colour, thickness + 1, cv2.LINE_AA, shift=4)
        yaw, pitch, roll = map(round, head.angles())
        name = "" if head.track_id is None else f"#{head.track_id} "
        words = ("yaw ", "pitch ", "roll ") if w >= 60 else ("y", "p", "r")
        text = " ".join(
            f"{word}{angle}" for word, angle in zip(words, (yaw, pitch, roll), strict=True)
        )
        _label(canvas, name + text, x, y - thickness, w)
    return canvas


def _label(canvas: Array, text: str, x: int, bottom: int, box_width: int) -> None:
    scale = min(max(box_width / 330, 0.33), canvas.shape[1] / 480)
    thickness = max(round(1.6 * scale), 1)
    (width, height), below = cv2.getTextSize(text, _FONT, scale, thickness)
    x, bottom = max(min(x, canvas.shape[1] - width), 0), max(bottom, height + below + 2)
    cv2.rectangle(canvas, (x, bottom - height - below - 2), (x + width, bottom), (20, 20, 20), -1)
    cv2.putText(
        canvas, text, (x, bottom - below), _FONT, scale, _BOX_COLOUR, thickness, cv2.LINE_AA
    )


def _depth_picture(depth_mm: Array) -> Array:
    known = depth_mm > 0
    near, far = np.percentile(depth_mm[known], (1, 95)) if known.any() else (0, 1)
    return (np.clip(255 - 200 * (depth_mm - near) / (far - near + 1), 40, 255) * known).astype(
        np.uint8
    )
