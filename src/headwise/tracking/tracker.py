"""Follow any number of heads from frame to frame."""

import math
import time
from itertools import combinations, count

from headwise.arrays import Array
from headwise.errors import InputError
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.head import Head
from headwise.io.depth import DepthLike
from headwise.io.frames import Rig
from headwise.io.images import ImageLike
from headwise.neural.detector import coincide
from headwise.tracking.appearance import Scene
from headwise.tracking.track import Track

_MOST_DISTANCE, _MOST_MISMATCH = 2.5, 2.6  # for a lost track to take a detection
_LOST_SEARCH_S = 0.1


class Tracker:
    """Holds one stream's state: use one tracker for each stream, from one thread.

    Args:
        smooth: filter rotations and positions. `head.raw` has the unfiltered estimate either way.
        detect_within_s: a newcomer is picked up within this time.
        remember_s: how long a hidden head keeps its id.
    """

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        smooth: bool = True,
        detect_within_s: float = 0.5,
        remember_s: float = 1.5,
    ) -> None:
        self.estimator = estimator or Estimator()
        self.alignment = self.estimator.alignment
        self._smooth, self._detect_within_s, self._remember_s = smooth, detect_within_s, remember_s
        self._identities = count()
        self._tracks: list[Track] = []
        self._visible: list[Head] = []
        self._time_s = self._searched_s = -math.inf
        self._shape: tuple[int, ...] = ()

    def update(
        self,
        image: ImageLike | None = None,
        time_s: float | None = None,
        *,
        depth: DepthLike | None = None,
        camera: Camera | None = None,
        depth_camera: Camera | None = None,
        depth_scale: float | None = None,
        bgr: bool = False,
    ) -> list[Head]:
        """The heads in view, by id. Takes what `Estimator.estimate` does.

        Without `time_s` the clock is used, which is right for a live camera only.
        """
        rig = Rig(camera, depth_camera, depth_scale)
        return self.update_frame(rig.frame(image, depth, time_s=time_s, bgr=bgr))

    def recentre(self) -> bool:
        """Make the present pose of the largest head the zero; False if nobody is in view."""
        if self._visible:
            largest = max(self._visible, key=lambda head: head.region.side)
            self.alignment = self.alignment.centred_on(largest)
        return bool(self._visible)

    def update_frame(self, frame: Frame) -> list[Head]:
        now = time.monotonic() if frame.time_s is None else float(frame.time_s)
        if not math.isfinite(now):
            raise InputError(f"time_s must be a finite number, got {now}")
        if now < self._time_s:  # a seek or a replay: nothing known still holds
            self._tracks, self._searched_s = [], -math.inf
        step, self._time_s = now - self._time_s, now
        pixels = frame.pixels
        scene = Scene.of(frame)
        if pixels.shape != self._shape:
            self._shape, self._searched_s = pixels.shape, -math.inf
        with self.estimator.limiting_threads(frame):
            followed = self._follow(frame, now, scene)
            if self._search_is_due(now, step, followed):
                self._search(frame, now, scene, followed)
        self._tracks = [t for t in self._tracks if not t.lost or self._may_return(t, now, pixels)]
        self._visible = [self._result(track, now) for track in self._tracks if not track.lost]
        return [self.alignment.apply(head) for head in self._visible]

    def _follow(self, frame: Frame, now: float, scene: Scene) -> dict[Track, Head]:
        followed = {}
        for track in self._tracks:
            if not track.lost and scene.continues(track.scene) and self._in_time(track, now):
                expected = track.expected(now)
                if head := self.estimator.model.follow(frame, track.head, expected, track.memory):
                    followed[track] = head
        # When one head passes before another, both tracks settle on the one in front.
        for a, b in combinations(list(followed), 2):
            if a in followed and b in followed and coincide(followed[a].region, followed[b].region):
                del followed[
                    max(a, b, key=lambda t: t.mismatch(followed[t].region, now, frame.pixels))
                ]
        for track in self._tracks:
            if track in followed:
                track.see(followed[track], now, scene)
            else:
                if not track.lost:
                    self._searched_s = -math.inf
                track.lost = True
        return followed

    def _search_is_due(self, now: float, step: float, followed: dict[Track, Head]) -> bool:
        waited = now - self._searched_s
        if not followed:
            return True
        if len(followed) < len(self._tracks):
            return waited >= _LOST_SEARCH_S
        return waited + step >= self._detect_within_s - 1e-6

    def _search(self, frame: Frame, now: float, scene: Scene, followed: dict[Track, Head]) -> None:
        self._searched_s, pixels = now, frame.pixels
        # A real face gives many chances to be found, and a false one would get an id.
        known = list(followed.values())
        found = self.estimator.model.find(frame, self.estimator.min_face, known, wary=True)
        pairs = [
            (track.mismatch(head.region, now, pixels), track, head)
            for track in self._tracks
            if track.lost and found and scene.continues(track.scene) and self._in_time(track, now)
            for head in found
            if track.distance(head.region, now) < _MOST_DISTANCE
        ]
        for mismatch, track, head in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < _MOST_MISMATCH and track.lost and head in found:
                found.remove(head)
                track.see(head, now, scene)
        for track in followed:
            # A face that overlaps another may be showing part of that one.
            if all(t is track or t.distance(track.head.region, now) > 1 for t in self._tracks):
                track.remember_looks(pixels)
        found.sort(key=lambda head: head.region.x)
        self._tracks += [Track(next(self._identities), head, now, pixels, scene) for head in found]

    def _in_time(self, track: Track, now: float) -> bool:
        return now - track.seen_s <= self._remember_s

    def _may_return(self, track: Track, now: float, pixels: Array) -> bool:
        height, width = pixels.shape[:2]
        return self._in_time(track, now) and not track.has_left(now, width, height)

    def _result(self, track: Track, now: float) -> Head:
        raw = track.head.but(track_id=track.identity)
        return raw.but(raw=raw, **(track.filter.update(raw, now) if self._smooth else {}))
