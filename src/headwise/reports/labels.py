"""Where each head's label goes, so that it covers no face and no other label."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.head import Head

FONT = cv2.FONT_HERSHEY_SIMPLEX
_SMALLEST_SCALE = 0.33  # that can still be read
_GAP = 2
_STEPS_AWAY = 3  # in halves of a box, for a label that has no room beside its head


class Text(NamedTuple):
    lines: tuple[str, ...]
    scale: float
    thickness: int
    width: int
    line_height: int
    descent: int


class Label(NamedTuple):
    text: Text
    corners: tuple[int, int, int, int]  # left, top, and one past the right and bottom
    tie: tuple[int, int, int, int]  # a line to its head: their shared edge, or a leader
    touches: bool


def place_labels(heads: Sequence[Head], width: int, height: int) -> list[Label]:
    """Large heads choose first. A head that has no room for even its shortest label gets none."""
    boxes = np.array([head.box for head in heads], float).reshape(-1, 4)
    margins = _GAP + np.array([line_width(head) for head in heads], int)[:, None] // 2
    faces = np.hstack(
        (np.floor(boxes[:, :2]) - margins, np.ceil(boxes[:, :2] + boxes[:, 2:]) + margins)
    ).astype(int)
    order = np.argsort(-boxes[:, 2], kind="stable").tolist()
    # Full labels if all fit beside their heads. Else narrow ones, and then places farther off.
    for is_crowd in (False, True):
        taken, labels, waiting = np.vstack((faces, np.zeros_like(faces))), [], order
        for step in range(_STEPS_AWAY + 1 if is_crowd else 1):
            unplaced = []
            for number in waiting:
                texts = _texts(heads[number], width, is_crowd)
                if label := _place(texts, faces[number], taken, (width, height), step):
                    labels.append(label)
                    taken[len(heads) + number] = np.add(label.corners, (-1, -1, 1, 1))
                else:
                    unplaced.append(number)
                    if not is_crowd:
                        break
            waiting = unplaced
        if not waiting:
            break
    return labels


def line_width(head: Head) -> int:
    return max(round(max(head.box[2:]) / 80), 1)


def _place(
    texts: Iterable[Text], face: Array, taken: Array, size: tuple[int, int], step: int
) -> Label | None:
    left, top, right, bottom = face.tolist()
    away = step * (bottom - top) // 2
    for text in texts:
        w, h = text.width, text.line_height * len(text.lines)
        if w > size[0] or h > size[1]:
            continue
        reach = (left - w - away, top - h - away, right + w + away, bottom + h + away)
        is_near = (taken[:, :2] < reach[2:]).all(1) & (taken[:, 2:] > reach[:2]).all(1)
        near = taken[is_near].tolist()
        spots = [(x, y) for y in (reach[1], bottom + away) for x in (left, right - w)]
        spots += [(x, y) for x in (right + away, reach[0]) for y in (top, bottom - h)]
        for x, y in spots:
            x, y = _clamp(x, 0, size[0] - w), _clamp(y, 0, size[1] - h)
            in_reach = reach[0] <= x <= reach[2] - w and reach[1] <= y <= reach[3] - h
            if in_reach and not any(
                a < x + w and x < c and b < y + h and y < d for a, b, c, d in near
            ):
                start = _clamp((left + right) // 2, x, x + w), _clamp(top, y, y + h)
                end = _clamp(start[0], left, right), _clamp(start[1], top, bottom)
                edge = max(x, left), max(y, top), min(x + w, right), min(y + h, bottom)
                return Label(text, (x, y, x + w, y + h), (*start, *end) if step else edge, not step)
    return None


def _clamp(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


def _texts(head: Head, picture_width: int, is_crowd: bool) -> Iterator[Text]:
    """From the fullest to the smallest."""
    yaw, pitch, roll = map(round, head.angles())
    name = () if head.track_id is None else (f"#{head.track_id}",)
    long = (*name, f"yaw {yaw}", f"pitch {pitch}", f"roll {roll}")
    short = (*name, f"y{yaw}", f"p{pitch}", f"r{roll}")
    one_line, two_lines = (" ".join(short),), (" ".join(short[:-2]), " ".join(short[-2:]))
    forms = [(" ".join(long),), long] if head.box[2] >= 60 and not is_crowd else []
    scale = round(max(min(head.box[2] / 330, picture_width / 480), _SMALLEST_SCALE), 2)
    for lines in (*forms, one_line, two_lines, short):
        text = _measured(lines, scale)
        if not (is_crowd and lines is one_line and text.width > 1.2 * head.box[2]):
            yield text
    for lines in (two_lines, short, one_line, name) if is_crowd else ():
        if lines:
            yield _measured(lines, _SMALLEST_SCALE)


@lru_cache(maxsize=4096)
def _measured(lines: tuple[str, ...], scale: float) -> Text:
    thickness = max(round(1.6 * scale), 1)
    width = max(cv2.getTextSize(line, FONT, scale, thickness)[0][0] for line in lines)
    (_, height), descent = cv2.getTextSize("#lyp", FONT, scale, thickness)
    return Text(lines, scale, thickness, width + 2 * _GAP, height + descent + _GAP, descent)
