"""Track a file with all of it in view: the answers come once it has been read."""

import pickle
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, Any, NamedTuple

from headwise.depth.fusion import ShapeMemory
from headwise.estimation.estimator import Estimator
from headwise.estimation.pipeline import Sighting
from headwise.frame import Frame
from headwise.geometry.regions import coincide
from headwise.head import Head, changed
from headwise.limits import MAX_LOOK_BACK_BYTES
from headwise.tracking.appearance import Scene
from headwise.tracking.follower import DETECT_WITHIN_S, REMEMBER_S, Follower
from headwise.tracking.grouping import Span, group
from headwise.tracking.track import Track

_LOOK_BACK_S = 1.0
_CONVINCING_S = 0.2  # of being sure that it is a face
_FRAMES_A_CHUNK = 256


class Shown(NamedTuple):
    frame: Frame  # without its pixels
    size: tuple[int, int]  # their width and height
    heads: list[Head]


class _Recent(NamedTuple):
    frame: Frame
    scene: Scene
    sightings: dict[int, Sighting]  # by track


@dataclass
class _Extent:
    track: Track
    first: int
    last: int


class Hindsight:
    """`add` each frame, and then `decide`. Poses wait in `spool`, so that memory stays flat."""

    def __init__(self, estimator: Estimator, spool: IO[bytes]) -> None:
        self._estimator, self._spool = estimator, spool
        self._follower = Follower(DETECT_WITHIN_S, REMEMBER_S, patient=True)
        self._recent: deque[_Recent] = deque()
        self._chunk: list[Shown] = []
        self._pictures: list[Any] = []  # of frames that are to be drawn on
        self._extents: list[_Extent] = []  # by track
        self._sure = Counter[int]()
        self._frames, self._first_s, self._last_s = 0, 0.0, 0.0

    def add(self, frame: Frame) -> None:
        self._last_s = time_s = frame.time_s or 0.0
        self._first_s = self._first_s if self._frames else time_s
        in_view = self._follower.step(self._estimator, frame, time_s)
        assert self._follower.scene
        for track in in_view:
            if track.number == len(self._extents):
                first = self._frames - self._extend_backwards(track, frame)
                self._extents.append(_Extent(track, first, 0))
            self._extents[track.number].last = self._frames
        sightings = {track.number: track.sighting for track in in_view}
        self._recent.append(_Recent(frame, self._follower.scene, sightings))
        self._frames += 1
        most = MAX_LOOK_BACK_BYTES // frame.nbytes
        while self._recent and (
            len(self._recent) > most or time_s - (self._recent[0].frame.time_s or 0) > _LOOK_BACK_S
        ):
            self._retire()

    def decide(self, people: int | None) -> tuple[Iterator[Shown], dict[int | None, int]]:
        """Every frame, with its heads under their tracks' numbers; and the person of each track.

        A track that never became a convincing face has no person.
        """
        while self._recent:
            self._retire()
        self._write()
        period_s = (self._last_s - self._first_s) / max(self._frames - 1, 1)
        needed = min(_CONVINCING_S / max(period_s, 1e-9), self._frames / 2)

        def convincing(tracks: list[int]) -> bool:
            confirmed = any(self._extents[n].track.confirmed for n in tracks)
            return confirmed and sum(self._sure[n] for n in tracks) >= needed

        spans = [Span(e.first, e.last, e.track.looks) for e in self._extents]
        groups = group(spans, self._estimator.likeness_odds, people, convincing)
        return self._replay(), {n: person for person, tracks in enumerate(groups) for n in tracks}

    def _extend_backwards(self, track: Track, frame: Frame) -> int:
        """Follow a new face into the frames before the search that found it. Returns how many."""
        seen, scene, memory, frames = track.sighting, track.scene, ShapeMemory(), 0
        portrait = track.portrait
        for earlier in reversed(self._recent):
            if earlier.frame.pixels.shape != frame.pixels.shape or not scene.continues(
                earlier.scene
            ):
                break
            before = self._estimator.follow(
                earlier.frame, seen.region, memory, self._follower.flows
            )
            others = earlier.sightings.values()
            if not before or any(coincide(before.region, other.region) for other in others):
                break
            if (portrait := portrait.followed(earlier.frame.pixels, before.region)).jump > 0:
                break
            earlier.sightings[track.number] = seen = before
            scene, frames = earlier.scene, frames + 1
        return frames

    def _retire(self) -> None:
        frame, _, sightings = self._recent.popleft()
        self._sure.update(number for number, seen in sightings.items() if seen.sure)
        heads = [changed(seen.head, track_id=number) for number, seen in sightings.items()]
        light = frame.without_pixels()
        if light.picture:
            self._pictures.append(light.picture)
            light = replace(light, picture=None)
        self._chunk.append(Shown(light, frame.size, heads))
        if len(self._chunk) == _FRAMES_A_CHUNK:
            self._write()

    def _write(self) -> None:
        pickle.dump(self._chunk, self._spool)
        self._chunk = []

    def _replay(self) -> Iterator[Shown]:
        end, pictures = self._spool.tell(), iter(self._pictures)
        self._spool.seek(0)
        while self._spool.tell() < end:
            for shown in pickle.load(self._spool):
                picture = next(pictures, None)
                yield (
                    shown._replace(frame=replace(shown.frame, picture=picture))
                    if picture
                    else shown
                )
