"""A labelled picture, in our conventions whatever data set it came from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from headwise.arrays import Array, Box
from headwise.frame import Frame
from headwise.geometry.boxes import overlap
from headwise.geometry.crop import Region
from headwise.geometry.face import REGION_SIDE_MM


@dataclass(frozen=True)
class Label:
    rotation: Array | None = None
    """In the axes that a result for this frame would have."""
    box: Box | None = None
    position_mm: Array | None = None
    region: Region | None = None
    spread_deg: float = 0.0
    to_biwi_axes: Array | None = None
    """Biwi's own angles are in its depth camera's axes; this rotation leads there."""

    def match(self, boxes: Sequence[Box], frame: Frame) -> int | None:
        """Which of the boxes that were found is this face."""
        if not boxes:
            return None
        if self.box is not None:
            scores = [overlap(box, self.box) - 0.25 for box in boxes]
        elif self.position_mm is not None and frame.camera is not None:
            x, y = frame.camera.project(self.position_mm[None])[0]
            side = REGION_SIDE_MM * frame.camera.fx / self.position_mm[2]
            scores = [0.7 * side - math.dist(Region.around(box)[:2], (x, y)) for box in boxes]
        else:  # the picture is of one person: the large face near the middle
            height, width = frame.pixels.shape[:2]
            scores = [
                max(box[2:])
                / (1 + math.dist(Region.around(box)[:2], (width / 2, height / 2)) / width) ** 3
                for box in boxes
            ]
        best = max(range(len(boxes)), key=scores.__getitem__)
        return best if scores[best] > 0 else None


@dataclass(frozen=True)
class Sample:
    name: str
    load: Callable[[], Frame]
    labels: list[Label]
    subject: str | None = None
    video: str | None = None
    ignore: list[Box] = field(default_factory=list)
    complete: bool = False
    """Every face in the picture is labelled or ignored, and there is more to it than a face."""
    heads: list[Box] = field(default_factory=list)
    """Boxes round whole heads, from any side, where the data set has them."""
