"""Short, pure tracks: a cut, a change of face or any other doubt ends one."""

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations, count
from typing import NamedTuple

from headwise.arrays import Array
from headwise.estimation.estimator import Estimator
from headwise.estimation.pipeline import Sighting
from headwise.frame import Frame
from headwise.geometry.regions import coincide
from headwise.tracking.appearance import Backdrop, Portrait, Scene
from headwise.tracking.flow import LONGEST_STEP_S, Flow, Moved, blended
from headwise.tracking.looks import MOST_SAMPLED_DEG, Looks, same_person_odds
from headwise.tracking.track import Track
from headwise.tracking.turning import follow_round, is_plain, turned_deg

DETECT_WITHIN_S, REMEMBER_S = 0.5, 1.5
_LOST_SEARCH_S, _AT_ONCE_S = 0.1, 0.12
_AFRESH_S = 2.0  # between searches that also examine what has not changed
_MOST_DISTANCE = 2.5  # in face sizes, for a lost track to take a face
# In log odds: for an unclear face going on where a track stopped, and off for each face size.
_GOING_ON, _FOR_DISTANCE = 7.0, 3.0
_UNBROKEN = 2.0  # and, clear or not, for a face that changed from frame to frame as faces do
_FOR_NOVELTY = 0.12  # for each degree: a face looks like somebody else from a new side
_SAMPLES_APART_S = (0.15,) * 4 + (0.6,) * 6 + (1.2,)  # by how many a track has
_NEW_VIEW_DEG = 14.0  # which is worth a sample sooner


class _Moment(NamedTuple):
    estimator: Estimator
    frame: Frame
    time_s: float
    scene: Scene
    colour: Callable[[], Array | None]  # converted once, if at all


class Follower:
    """With `patient`, a face that is not yet sure is followed too, in case it becomes so."""

    def __init__(self, detect_within_s: float, remember_s: float, patient: bool = False) -> None:
        self._detect_within_s, self._remember_s = detect_within_s, remember_s
        self._patient = patient
        self.tracks: list[Track] = []
        self.scene: Scene | None = None
        self.flows = False  # whether a face that has barely moved need not be read again
        self._numbers, self._shot = count(), 0
        self._time_s = self._searched_s = self._afresh_s = -math.inf
        self._size, self._backdrop = (0, 0), Backdrop()
        self._estimator: Estimator | None = None

    def step(self, estimator: Estimator, frame: Frame, time_s: float) -> list[Track]:
        """The tracks that are in view in the next frame."""
        step, self._time_s = time_s - self._time_s, time_s
        self.flows = frame.depth_mm is None and 0 < step <= LONGEST_STEP_S
        now = _Moment(estimator, frame, time_s, Scene.of(frame), cache(frame.in_colour))
        self._carry_over(now, step)
        doubted = self._follow(now)
        if self._search_is_due(now, step):
            found = self._search(now)
            again = [d for d in doubted if not any(coincide(d.region, f.region) for f in found)]
            self._match(now, found + again)
        self._sample(now)
        self.tracks = [t for t in self.tracks if not (t.lost and t.has_left(time_s, *self._size))]
        return [track for track in self.tracks if not track.lost]

    def _carry_over(self, now: _Moment, step: float) -> None:
        """Keep what still holds of the tracks at this frame's time and size."""
        width, height = now.frame.size
        if step < 0:  # a seek or a replay
            self.tracks, self._searched_s = [], -math.inf
        if self.scene and not now.scene.continues(self.scene):
            self._shot += 1
        if not self.flows or now.estimator is not self._estimator:
            for track in self.tracks:
                track.flow = None
        self.scene, self._estimator = now.scene, now.estimator
        self.tracks = [t for t in self.tracks if t.hidden_for(now.time_s) <= self._remember_s]
        if (width, height) != self._size:
            for track in self.tracks:
                track.rescale(width / self._size[0], height / self._size[1])
            self._size, self._searched_s = (width, height), -math.inf
        # Nobody is known to have left while nothing was shown, as in a time lapse. But anybody
        # may have taken their place, so they must be matched again.
        if step > self._remember_s:
            for track in self.tracks:
                track.lose(now.time_s, keep_moving=False)

    def _follow(self, now: _Moment) -> list[Sighting]:
        """Moves the tracks on, and returns the faces that may be somebody else's by now."""
        moved = {
            t: t.flow.moved(now.frame, t.expected(now.time_s), now.time_s) if t.flow else None
            for t in self.tracks
            if not t.lost and now.scene.continues(t.scene)
        }
        flowed = {t: m.sighting for t, m in moved.items() if m and m.enough}
        followed = {
            t: seen for t, m in moved.items() if (seen := flowed.get(t) or self._read(now, t, m))
        }
        doubted = self._merged(followed)
        for track in self.tracks:
            seen = followed.get(track)
            if seen and track in flowed:  # which shows that it is the same face
                track.see(seen, now.time_s, now.scene, track.portrait)
            elif not track.lost and not (seen and self._took(now, track, seen)):
                doubted += [seen] if seen else []
                self._searched_s = -math.inf
                track.lose(now.time_s)
        # Only the detector can be sure enough to start a track.
        return [seen._replace(sure=False) for seen in doubted if seen.head.face_visible]

    def _took(self, now: _Moment, track: Track, seen: Sighting) -> bool:
        """Give a track its new reading, unless the face has changed as a stranger's would."""
        portrait = track.portrait.followed(now.frame.pixels, seen.region)
        if track.jumped(seen, now.time_s, portrait):
            return False
        track.see(seen, now.time_s, now.scene, portrait)
        track.flow = None
        if self.flows and is_plain(seen):
            steadied = seen._replace(region=track.expected(now.time_s))
            track.flow = Flow(now.frame.pixels, steadied, now.time_s)
        return True

    def _read(self, now: _Moment, track: Track, moved: Moved | None) -> Sighting | None:
        expected = moved.sighting.region if moved else track.expected(now.time_s)
        elapsed = now.time_s - track.seen_s
        # Flow carries a reading's error on, so one that it may start from is taken in a mirror too.
        seen = follow_round(
            now.estimator, now.frame, track.sighting, expected, elapsed, track.memory, self.flows
        )
        return blended(seen, moved) if seen and moved else seen

    def _merged(self, followed: dict[Track, Sighting]) -> list[Sighting]:
        """When one head passes before another, both tracks settle on the one in front."""
        doubted = []
        for a, b in combinations(list(followed), 2):
            if a in followed and b in followed and coincide(followed[a].region, followed[b].region):
                if followed[a].head.face_visible and followed[b].head.face_visible:
                    doubted.append(followed.pop(a))
                    del followed[b]
                else:
                    del followed[b if followed[a].head.face_visible else a]
        return doubted

    def _search_is_due(self, now: _Moment, step: float) -> bool:
        waited, lost = now.time_s - self._searched_s, sum(track.lost for track in self.tracks)
        overdue = waited + step >= self._detect_within_s - 1e-6
        if not self.tracks:
            return self._backdrop.stirred(now.frame) or overdue
        if lost == len(self.tracks):
            return True
        return waited >= _LOST_SEARCH_S if lost else overdue

    def _search(self, now: _Moment) -> list[Sighting]:
        """The faces that no track is on."""
        if self._searched_s == -math.inf or now.time_s - self._afresh_s >= _AFRESH_S:
            self._backdrop.forget()
            self._afresh_s = now.time_s
        self._searched_s = now.time_s
        in_view = [track for track in self.tracks if not track.lost]
        known = [t.sighting for t in in_view if t.confirmed and t.sighting.head.face_visible]
        unsettled = [t for t in in_view if not (t.confirmed and t.sighting.head.face_visible)]
        found = []
        for seen in now.estimator.find(now.frame, known, self._backdrop.searching(now.frame)):
            track = next((t for t in unsettled if coincide(t.sighting.region, seen.region)), None)
            if track and track.sighting.head.face_visible:
                track.confirmed |= seen.sure
            elif not track or (seen.sure and turned_deg(seen) < MOST_SAMPLED_DEG):
                found.append(seen)
                if track:
                    track.lose(now.time_s)
        return found

    def _match(self, now: _Moment, faces: list[Sighting]) -> None:
        """Give each face to the lost track that it surely goes on from, or else to a new one."""
        lost = [t for t in self.tracks if t.lost and now.scene.continues(t.scene)]
        waiting = {n: (seen, self._looks(now, seen)) for n, seen in enumerate(faces)}
        # A profile says nothing of whether it is the face that was seen from the front, and one
        # that comes out from behind another shows part of that.
        telling = {
            n: looks.faceless()
            if turned_deg(seen) > MOST_SAMPLED_DEG or self._overlaps_a_head(seen)
            else looks
            for n, (seen, looks) in waiting.items()
        }
        pairs = [
            (self._odds(now, track, telling[n], self._support(now, track, seen, apart)), track, n)
            for n, (seen, _) in waiting.items()
            for track in lost
            if (apart := track.distance(seen.region, now.time_s)) < _MOST_DISTANCE
        ]
        for odds, track, number in sorted(pairs, key=lambda pair: -pair[0]):
            if odds > 0 and track.lost and number in waiting:
                seen, _ = waiting.pop(number)
                portrait = track.portrait.followed(now.frame.pixels, seen.region)
                track.see(seen, now.time_s, now.scene, portrait)
        for seen, looks in sorted(waiting.values(), key=lambda face: face[0].region.x):
            # A real face gives many chances to be sure of it, and a false one would get an id.
            if seen.sure or self._patient:
                self._start(now, seen, looks)

    def _overlaps_a_head(self, seen: Sighting) -> bool:
        others = (track.sighting.region for track in self.tracks if not track.lost)
        return any(math.dist(seen.region[:2], other[:2]) < 0.8 * other.side for other in others)

    def _support(self, now: _Moment, track: Track, seen: Sighting, distance: float) -> float:
        """None where the face changed from one frame to the next, with nothing to hide it."""
        if not track.hidden_for(now.time_s) and now.time_s - track.seen_s < _AT_ONCE_S:
            portrait = track.portrait.followed(now.frame.pixels, seen.region)
            if track.jumped(seen, now.time_s, portrait):
                return 0.0
        return _GOING_ON - _FOR_DISTANCE * distance

    def _start(self, now: _Moment, seen: Sighting, looks: Looks) -> None:
        # This may be a lost track's person after all, and two tracks at once are two people.
        self.tracks = [
            t for t in self.tracks if not (t.lost and t.distance(seen.region, now.time_s) < 1)
        ]
        portrait = Portrait.of(now.frame.pixels, seen.region)
        self.tracks.append(Track(next(self._numbers), seen, now.time_s, now.scene, portrait, looks))

    def _sample(self, now: _Moment) -> None:
        """Add a clear crop to each track now and then, and end one whose face has changed."""
        for track in list(self.tracks):
            seen = track.sighting
            if track.lost or not _sample_is_due(track, now.time_s):
                continue
            # A face that overlaps another may be showing part of that one.
            others = (t for t in self.tracks if t is not track and not t.lost)
            if any(t.distance(seen.region, now.time_s) < 0.8 for t in others):
                continue
            looks = self._looks(now, seen, track.samples.bit_count() == 1)
            leeway = _UNBROKEN + _FOR_NOVELTY * track.novelty_deg()
            if self._odds(now, track, looks, _GOING_ON) + leeway > 0:
                track.add_looks(looks, now.time_s)
            else:
                track.lose(now.time_s)
                self._start(now, seen, looks)

    def _looks(self, now: _Moment, seen: Sighting, with_colour: bool = True) -> Looks:
        vector = now.estimator.likeness(now.frame, seen)
        colour = now.colour() if with_colour and vector is not None else None
        return Looks.of(vector, colour, seen.region, self._shot)

    def _odds(self, now: _Moment, track: Track, looks: Looks, support: float) -> float:
        first, second = Looks.stacked([track.looks]), Looks.stacked([looks])
        return same_person_odds(first, second, now.estimator.likeness_odds, support).item()


def _sample_is_due(track: Track, time_s: float) -> bool:
    waited = time_s - track.sampled_s
    if waited < _SAMPLES_APART_S[0] or turned_deg(track.sighting) > MOST_SAMPLED_DEG:
        return False
    usual_s = _SAMPLES_APART_S[: track.samples + 1][-1]
    return waited >= usual_s or track.novelty_deg() > _NEW_VIEW_DEG
