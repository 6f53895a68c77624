"""Whether regions show the same face."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable

from headwise.geometry.crop import Region

_REACH = 0.36  # of the larger side


def anywhere(region: Region) -> bool:
    """The test of where to search that leaves no place out."""
    return True


def concentric(a: Region, b: Region) -> bool:
    """Whether one region's centre lies in the middle of the other, whatever their sizes."""
    return math.hypot(a.x - b.x, a.y - b.y) < _REACH * max(a.side, b.side)


def coincide(a: Region, b: Region) -> bool:
    """Whether two regions would be refined onto the same face."""
    return concentric(a, b) and max(a.side, b.side) < 2.2 * min(a.side, b.side)


class RegionSet:
    """Regions in order of x, so that a crowd does not cost the square of its size."""

    def __init__(self, regions: Iterable[Region] = ()) -> None:
        self._regions = sorted(regions)
        self._largest = max((region.side for region in self._regions), default=0.0)

    def add(self, region: Region) -> None:
        insort(self._regions, region)
        self._largest = max(self._largest, region.side)

    def holds(self, region: Region, any_size: bool = False) -> bool:
        """Whether a member coincides with `region`, or with `any_size` is concentric with it."""
        reach = _REACH * max(region.side, self._largest)
        first = bisect_left(self._regions, (region.x - reach,))
        last = bisect_right(self._regions, (region.x + reach, math.inf))
        same = concentric if any_size else coincide
        return any(same(region, other) for other in self._regions[first:last])
