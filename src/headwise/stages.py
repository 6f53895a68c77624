"""What the estimator and the tracker need from a model."""

from collections.abc import Sequence
from typing import Protocol

from headwise.arrays import Box
from headwise.depth.fusion import Memory
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.head import Head


class Model(Protocol):
    uses_blas: bool

    def find(
        self, frame: Frame, min_face: float | None, known: Sequence[Head] = (), wary: bool = False
    ) -> list[Head]:
        """Every head but the known ones. `wary` asks for more proof, where a model can weigh it."""

    def at_boxes(self, frame: Frame, boxes: Sequence[Box]) -> list[Head]:
        """The head in each of a caller's boxes that has one."""

    def follow(self, frame: Frame, last: Head, region: Region, memory: Memory) -> Head | None:
        """The head seen as `last` in an earlier frame, and now expected at `region`."""
