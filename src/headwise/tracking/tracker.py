"""Follow any number of heads from frame to frame."""

import math
import time
from itertools import combinations, count

from headwise.errors import InputError, UsageError
from headwise.estimation.alignment import Alignment
from headwise.estimation.estimator import Estimator
from headwise.estimation.pipeline import Sighting
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.geometry.regions import coincide
from headwise.head import Head, changed
from headwise.io.depth import DepthLike
from headwise.io.frames import Rig
from headwise.io.images import ImageLike
from headwise.tracking.appearance import Scene
from headwise.tracking.track import Track

_MOST_DISTANCE, _MOST_MISMATCH = 2.5, 2.6  # for a lost track to take a detection
_LOST_SEARCH_S = 0.1


class Tracker:
    """Gives heads ids and steadies their poses. Use one for each stream, from one thread.

    Args:
        estimator: which model and options to use; by default, `Estimator()`.
        smooth: how strongly to filter rotations and positions: 1 or True as usual, 2 for twice
            as steady at rest and later in motion, 0 or False for not at all. `head.raw` has the
            unfiltered estimate either way.
        detect_within_s: a newcomer is picked up within this time.
        remember_s: how long a hidden head keeps its id.

    Attributes:
        alignment: the estimator's, until `recentre` changes it.

    Example:
        >>> tracker = headwise.Tracker()
        >>> heads = tracker.update("photo.jpg", time_s=0.0)
    """

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        smooth: bool | float = True,
        detect_within_s: float = 0.5,
        remember_s: float = 1.5,
    ) -> None:
        if not 0 <= smooth < math.inf:
            raise UsageError(f"the strength of smoothing is 0 or more, got {smooth}")
        self.estimator = estimator or Estimator()
        self.alignment = self.estimator.alignment
        self._strength = float(smooth)
        self._detect_within_s, self._remember_s = detect_within_s, remember_s
        self._identities = count()
        self._tracks: list[Track] = []
        self._visible: dict[Track, Head] = {}
        self._time_s = self._searched_s = -math.inf
        self._size = (0, 0)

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
        """Take the next frame.

        Args:
            image: as for `Estimator.estimate`.
            time_s: when the frame was taken. Without it the clock is used, which is right for a
                live camera only.
            depth: as for `Estimator.estimate`.
            camera: as for `Estimator.estimate`.
            depth_camera: as for `Estimator.estimate`.
            depth_scale: as for `Estimator.estimate`.
            bgr: the array is in OpenCV's channel order.

        Returns:
            The heads in view, by id.

        Raises:
            InputError: an input cannot be read, or they do not belong together.
        """
        rig = Rig(camera, depth_camera, depth_scale)
        return self.update_frame(rig.frame(image, depth, time_s=time_s, bgr=bgr))

    def update_frame(self, frame: Frame) -> list[Head]:
        """`update`, for a frame that one of headwise's readers has put together.

        Args:
            frame: a picture or depth, with their cameras and time.

        Returns:
            The heads in view, by id.
        """
        now = time.monotonic() if frame.time_s is None else float(frame.time_s)
        if not math.isfinite(now):
            raise InputError(f"time_s must be a finite number, got {now}")
        step, self._time_s = now - self._time_s, now
        self._carry_over(frame, now, step)
        scene = Scene.of(frame)
        followed = self._follow(frame, now, scene)
        if self._search_is_due(now, step, followed):
            self._search(frame, now, scene, followed)
        self._tracks = [t for t in self._tracks if not (t.lost and t.has_left(now, *self._size))]
        self._visible = {t: self._result(t, now) for t in self._tracks if not t.lost}
        return [self._alignment_of(track).apply(head) for track, head in self._visible.items()]

    def recentre(self, track_id: int | None = None) -> bool:
        """Make one person's present pose their zero. Other people's angles stay as they are.

        Args:
            track_id: the person; by default the largest head. If that is the only person
                known, the zero also holds for later ids, as when they leave and come back.

        Returns:
            False if that person is not in view.
        """
        chosen = [track for track in self._visible if track_id in (None, track.identity)]
        if not chosen:
            return False
        track = max(chosen, key=lambda track: track.sighting.region.side)
        centred = self.alignment.centred_on(self._visible[track])
        if track_id is None and len(self._tracks) == 1:
            self.alignment, track.alignment = centred, None
        else:
            track.alignment = centred
        return True

    def undo_recentre(self, track_id: int | None = None) -> None:
        """Take back the zero that `recentre` gave a person.

        Args:
            track_id: the person; by default everybody.
        """
        centred = [t for t in self._tracks if t.alignment and track_id in (None, t.identity)]
        for track in centred:
            track.alignment = None
        if track_id is None or not centred:
            self.alignment = self.estimator.alignment

    def alignment_of(self, track_id: int | None) -> Alignment:
        """What one person's angles are relative to.

        Args:
            track_id: the person.

        Returns:
            Their own alignment if they were recentred, and otherwise `alignment`.
        """
        own = (self._alignment_of(track) for track in self._tracks if track.identity == track_id)
        return next(own, self.alignment)

    def _alignment_of(self, track: Track) -> Alignment:
        return track.alignment or self.alignment

    def _carry_over(self, frame: Frame, now: float, step: float) -> None:
        """Keep what still holds of the tracks at this frame's time and size."""
        height, width = frame.pixels.shape[:2]
        if step < 0:  # a seek or a replay
            self._tracks, self._searched_s = [], -math.inf
        self._tracks = [t for t in self._tracks if t.hidden_for(now) <= self._remember_s]
        if (width, height) != self._size:
            for track in self._tracks:
                track.rescale(width / self._size[0], height / self._size[1])
            self._size, self._searched_s = (width, height), -math.inf
        # Nobody is known to have left while nothing was shown, as in a time lapse. But anybody
        # may have taken their place, so they must be matched again.
        if step > self._remember_s:
            for track in self._tracks:
                track.lose(now, keep_moving=False)

    def _follow(self, frame: Frame, now: float, scene: Scene) -> dict[Track, Sighting]:
        followed = {}
        for track in self._tracks:
            if (
                not track.lost
                and scene.continues(track.scene)
                and (seen := self.estimator.follow(frame, track.expected(now), track.memory))
            ):
                followed[track] = seen
        # When one head passes before another, both tracks settle on the one in front.
        for a, b in combinations(list(followed), 2):
            if a in followed and b in followed and coincide(followed[a].region, followed[b].region):
                del followed[
                    max(a, b, key=lambda t: t.mismatch(followed[t].region, now, frame.pixels))
                ]
        for track in self._tracks:
            if track in followed:
                track.see(followed[track], now, scene)
            elif not track.lost:
                self._searched_s = -math.inf
                track.lose(now)
        return followed

    def _search_is_due(self, now: float, step: float, followed: dict[Track, Sighting]) -> bool:
        waited = now - self._searched_s
        if not followed:
            return True
        if len(followed) < len(self._tracks):
            return waited >= _LOST_SEARCH_S
        return waited + step >= self._detect_within_s - 1e-6

    def _search(
        self, frame: Frame, now: float, scene: Scene, followed: dict[Track, Sighting]
    ) -> None:
        self._searched_s, pixels = now, frame.pixels
        found = dict(enumerate(self.estimator.find(frame, list(followed.values()))))
        pairs = [
            (track.mismatch(seen.region, now, pixels), track, number)
            for track in self._tracks
            if track.lost and found and scene.continues(track.scene)
            for number, seen in found.items()
            if track.distance(seen.region, now) < _MOST_DISTANCE
        ]
        for mismatch, track, number in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < _MOST_MISMATCH and track.lost and number in found:
                track.see(found.pop(number), now, scene)
        for track, seen in followed.items():
            # A face that overlaps another may be showing part of that one.
            if all(t is track or t.distance(seen.region, now) > 1 for t in self._tracks):
                track.remember_looks(pixels)
        # A real face gives many chances to be sure of it, and a false one would get an id.
        for seen in sorted(found.values(), key=lambda seen: seen.region.x):
            if seen.sure:
                identity = next(self._identities)
                self._tracks.append(Track(identity, seen, now, pixels, scene, self._strength))

    def _result(self, track: Track, now: float) -> Head:
        raw = changed(track.sighting.head, track_id=track.identity)
        return track.filter.update(raw, now, raw=raw) if self._strength else changed(raw, raw=raw)
