"""Decoded training pictures, held in memory."""

from dataclasses import dataclass, field
from typing import NamedTuple

from headwise.arrays import Array
from headwise.geometry.crop import Region


class Face(NamedTuple):
    picture: Array  # grey bytes, or depth in millimetres
    region: Region
    rotation: Array  # relative to the line of sight
    spread_deg: float = 0.0  # how unsure its label is


class Scene(NamedTuple):
    """A picture in which every face is either listed or lies in a region to ignore."""

    picture: Array
    regions: list[Region]
    ignore: list[Region]


@dataclass
class Corpus:
    faces: list[Face] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)
    lookalikes: list[tuple[Array, Region]] = field(default_factory=list)
    """Regions without a face on which a detector fired."""
