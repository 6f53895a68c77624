"""One head, for as long as there is no doubt that it is the same."""

import math

from headwise.depth.fusion import ShapeMemory
from headwise.estimation.pipeline import Sighting
from headwise.geometry import rotations
from headwise.geometry.crop import Region
from headwise.tracking.appearance import Portrait, Scene
from headwise.tracking.flow import Flow
from headwise.tracking.looks import Looks

_VELOCITY_MEMORY_S = 0.12
_SAME_VIEW_DEG = 10.0
_FASTEST_DEG_S, _UNLIKE_DEG = 300.0, 35.0  # the turn that leaves two portraits nothing in common


class Track:
    def __init__(
        self,
        number: int,
        sighting: Sighting,
        time_s: float,
        scene: Scene,
        portrait: Portrait,
        looks: Looks,
    ) -> None:
        self.number, self.sighting, self.scene = number, sighting, scene
        self.portrait = portrait
        self.started_s = self.seen_s = self.sampled_s = time_s
        self.looks, self.samples = looks, 1
        self._sampled_noses = [self._nose]
        self.confirmed = sighting.sure  # by the detector
        self.memory = ShapeMemory()
        self.flow: Flow | None = None
        self._missed_s: float | None = None  # the first frame without them
        self._region, self._vx, self._vy = sighting.region, 0.0, 0.0

    @property
    def lost(self) -> bool:
        return self._missed_s is not None

    @property
    def _nose(self) -> list[float]:
        return self.sighting.head.line_of_sight_matrix[:, 2].tolist()

    def novelty_deg(self) -> float:
        """About how far the head is turned from the nearest view in its looks."""
        chords = (math.dist(self._nose, nose) for nose in self._sampled_noses)
        return math.degrees(min(chords, default=2.0))

    def add_looks(self, looks: Looks, time_s: float) -> None:
        if self.novelty_deg() > _SAME_VIEW_DEG:
            self._sampled_noses.append(self._nose)
        self.looks, self.sampled_s = self.looks.joined(looks), time_s
        self.samples += 1

    def lose(self, time_s: float, keep_moving: bool = True) -> None:
        self.flow = None
        if self._missed_s is None:
            self._missed_s = time_s
        if not keep_moving:
            self._vx = self._vy = 0.0

    def hidden_for(self, time_s: float) -> float:
        return 0.0 if self._missed_s is None else time_s - self._missed_s

    def rescale(self, across: float, down: float) -> None:
        """For a stream whose frames change size."""

        def scaled(region: Region) -> Region:
            side = region.side * math.sqrt(across * down)
            return Region(region.x * across, region.y * down, side, region.angle)

        self.sighting = self.sighting._replace(region=scaled(self.sighting.region))
        self._region, self._vx, self._vy = scaled(self._region), self._vx * across, self._vy * down
        self.portrait = self.portrait.rescaled(self._region)
        self._sampled_noses, self.flow = [], None  # the face may have been stretched

    def expected(self, time_s: float) -> Region:
        x, y, side, angle, _ = self._region
        elapsed = time_s - self.seen_s
        return Region(x + self._vx * elapsed, y + self._vy * elapsed, side, angle)

    def jumped(self, sighting: Sighting, time_s: float, portrait: Portrait) -> bool:
        """Whether the head changed more than turning explains, as a stranger's would."""
        if portrait.jump <= 0:
            return False
        turn = rotations.geodesic_deg(sighting.head.matrix, self.sighting.head.matrix)
        possible = min(float(turn), _FASTEST_DEG_S * (time_s - self.seen_s))
        return portrait.jump > (possible / _UNLIKE_DEG) ** 2

    def see(self, sighting: Sighting, time_s: float, scene: Scene, portrait: Portrait) -> None:
        x, y, side, angle, _ = self.expected(time_s)
        seen, last = sighting.region, self._region
        turn = math.remainder(seen.angle - angle, math.tau)
        miss = math.hypot(seen.x - x, seen.y - y, seen.side - side) / side + abs(turn) / 3
        # Taking small corrections whole can set the crop, and so the angles, oscillating.
        gain = min(0.4 + 5 * miss, 1.0)
        x, y = x + gain * (seen.x - x), y + gain * (seen.y - y)
        self._region = Region(x, y, side + gain * (seen.side - side), angle + gain * turn)
        if (elapsed := time_s - self.seen_s) > 0:
            share = 1 - math.exp(-elapsed / _VELOCITY_MEMORY_S)
            self._vx += share * ((x - last.x) / elapsed - self._vx)
            self._vy += share * ((y - last.y) / elapsed - self._vy)
        self.sighting, self.seen_s, self.scene, self._missed_s = sighting, time_s, scene, None
        self.portrait = portrait

    def distance(self, region: Region, time_s: float) -> float:
        """In face sizes, from where this person went on to or stopped."""
        onward, last = self.expected(time_s), self.sighting.region
        moved = min(
            math.dist(region[:2], onward[:2]), math.dist(region[:2], last[:2]) + 0.2 * last.side
        )
        return moved / last.side + 1.5 * abs(math.log(region.side / last.side))

    def has_left(self, time_s: float, width: int, height: int) -> bool:
        """Lost at an edge of the picture, and heading out of it."""
        x, y, side, _, _ = self.sighting.region
        ahead = min(time_s - self.seen_s + 0.3, 1.0)
        near_edge = min(x, y, width - x, height - y) < side
        onward_x, onward_y = x + self._vx * ahead, y + self._vy * ahead
        return near_edge and not (0 < onward_x < width and 0 < onward_y < height)
