"""Follow any number of heads from frame to frame."""

import math
import time

from headwise.errors import InputError, UsageError
from headwise.estimation.alignment import Alignment
from headwise.estimation.estimator import Estimator
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.head import Head, changed
from headwise.io.depth import DepthLike
from headwise.io.frames import Rig
from headwise.io.images import ImageLike
from headwise.tracking.follower import DETECT_WITHIN_S, REMEMBER_S, Follower
from headwise.tracking.register import Register, check_count
from headwise.tracking.smoothing import PoseFilter
from headwise.tracking.track import Track


class Tracker:
    """Gives each person an id and steadies their poses. Use one for each stream, from one thread.

    Args:
        estimator: which model and options to use; by default, `Estimator()`.
        smooth: how strongly to filter rotations and positions: 1 or True as usual, 2 for twice
            as steady at rest and later in motion, 0 or False for not at all. `head.raw` has the
            unfiltered estimate either way.
        detect_within_s: a newcomer is picked up within this time.
        remember_s: how long a hidden head is expected where it was. After that, only its looks
            give it its id back.
        people: how many people there are, if that is known.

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
        detect_within_s: float = DETECT_WITHIN_S,
        remember_s: float = REMEMBER_S,
        people: int | None = None,
    ) -> None:
        if not 0 <= smooth < math.inf:
            raise UsageError(f"the strength of smoothing is 0 or more, got {smooth}")
        check_count(people)
        self.estimator = estimator or Estimator()
        self.alignment = self.estimator.alignment
        self._strength = float(smooth)
        self._follower, self._register = Follower(detect_within_s, remember_s), Register(people)
        self._filters: dict[Track, PoseFilter] = {}
        self._alignments: dict[int | None, Alignment] = {}
        self._visible: dict[int, Head] = {}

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
        in_view = self._follower.step(self.estimator, frame, now)
        identities = self._register.identify(in_view, self.estimator.likeness_odds)
        self._filters = {t: f for t, f in self._filters.items() if t in self._follower.tracks}
        self._visible = {identities[t]: self._result(t, identities[t], now) for t in in_view}
        return [self.alignment_of(n).apply(self._visible[n]) for n in sorted(self._visible)]

    def recentre(self, track_id: int | None = None) -> bool:
        """Make one person's present pose their zero. Other people's angles stay as they are.

        Args:
            track_id: the person; by default the largest head. If nobody else is there, the zero
                also holds for later ids, in case they come back and are not recognised.

        Returns:
            False if that person is not in view.
        """
        if not (chosen := [n for n in self._visible if track_id in (None, n)]):
            return False
        person = max(chosen, key=lambda n: max(self._visible[n].box[2:]))
        centred = self.alignment.centred_on(self._visible[person])
        if track_id is None and len(self._follower.tracks) == 1:
            self.alignment = centred
            self._alignments.pop(person, None)
        else:
            self._alignments[person] = centred
        return True

    def undo_recentre(self, track_id: int | None = None) -> None:
        """Take back the zero that `recentre` gave a person.

        Args:
            track_id: the person; by default everybody.
        """
        if track_id is None:
            self._alignments.clear()
        if track_id is None or not self._alignments.pop(track_id, None):
            self.alignment = self.estimator.alignment

    def alignment_of(self, track_id: int | None) -> Alignment:
        """What one person's angles are relative to.

        Args:
            track_id: the person.

        Returns:
            Their own alignment if they were recentred, and otherwise `alignment`.
        """
        return self._alignments.get(track_id, self.alignment)

    def _result(self, track: Track, identity: int, now: float) -> Head:
        raw = changed(track.sighting.head, track_id=identity)
        if not self._strength:
            return changed(raw, raw=raw)
        if track not in self._filters:
            self._filters[track] = PoseFilter(raw, now, self._strength)
        return self._filters[track].update(raw, now, raw=raw)
