"""Named ranges of direction."""

import tomllib
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading

type ZonesLike = Mapping[str, Mapping[str, Sequence[float]]] | str | PathLike[str] | None
_LIMITS = {"yaw": 360, "pitch": 90}
_EXAMPLE = "such as mirror = { yaw = [-60, -35], pitch = [0, 25] }"


class Zone(NamedTuple):
    name: str
    yaw: tuple[float, float] | None = None
    pitch: tuple[float, float] | None = None

    def inside_deg(self, noses: Array) -> Array:
        """How far each direction lies from the nearest edge; negative outside."""
        x, y, z = noses.T
        inside = np.full(len(noses), np.inf)
        for limits, radians in (
            (self.yaw, np.arctan2(-x, -z)),
            (self.pitch, np.arctan2(-y, np.hypot(x, z))),
        ):
            if limits:
                off = (np.degrees(radians) - sum(limits) / 2 + 180) % 360 - 180
                inside = np.minimum(inside, (limits[1] - limits[0]) / 2 - abs(off))
        return inside


def load_zones(zones: ZonesLike) -> tuple[Zone, ...]:
    """From a TOML file, or from the mapping that it would hold."""
    if zones is None or isinstance(zones, Mapping):
        return tuple(_zone(str(name), ranges) for name, ranges in (zones or {}).items())
    with reading(zones, f"zones in TOML, {_EXAMPLE}"):
        if found := load_zones(tomllib.loads(Path(zones).read_text("utf-8-sig"))):
            return found
        raise InputError(f"holds no zone, {_EXAMPLE}")


def _zone(name: str, ranges: object) -> Zone:
    if not name.strip() or not name.isprintable():
        raise InputError(f"a zone cannot be named {name!r}")
    if not isinstance(ranges, Mapping) or not ranges or set(ranges) - set(_LIMITS):
        raise InputError(f"the zone '{name}' needs yaw, pitch or both and nothing else, {_EXAMPLE}")
    checked = {}
    for angle, ends in ranges.items():
        limit = _LIMITS[angle]
        numbers = np.iterable(ends) and all(isinstance(end, Real) for end in ends)
        if not (numbers and len(ends) == 2 and -limit <= ends[0] < ends[1] <= limit):
            raise InputError(
                f"the {angle} of the zone '{name}' is {ends!r}; "
                f"give [lowest, highest], in degrees from {-limit} to {limit}"
            )
        checked[angle] = float(ends[0]), float(ends[1])
    return Zone(name, **checked)
