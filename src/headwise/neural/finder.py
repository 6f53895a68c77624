"""A detector and a pose network working together, on colour or on depth."""

import math
from collections.abc import Sequence
from typing import Self

from headwise.arrays import Array, Box
from headwise.depth.relief import depth_levels, depth_view
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.io.archive import Archive
from headwise.neural.detector import (
    Candidate,
    NetworkDetector,
    coincide,
    concentric,
    default_min_face,
)
from headwise.neural.pose import PoseReader, Reading
from headwise.neural.runtime import Runtime

_HOPELESS = 0.03  # a first look that scores less is not worth a second
_SURE = 0.95  # of the detector
_WARY_MARGIN = 4.0  # in log odds
_KEEP = 0.5  # enough for a tracked face
_WORTH_TURNING = 0.7  # where faces are expected upright
_CLEAR_SCORE, _CLEAR_ERROR_RAD = 0.9, 0.15
_DETECTOR_WEIGHT = 3.0  # its focal loss makes its log odds timid
_BOX_STARTS = ((1.0, 0.0), (0.6, 0.0), (1.4, 0.0), (0.9, 1.1), (0.9, -1.1))  # zoom and twist


def _log_odds(score: float) -> float:
    return math.log(max(score, 1e-9) / max(1 - score, 1e-9))


def _is_clear(reading: Reading) -> bool:
    return reading.score > _CLEAR_SCORE and reading.error_rad < _CLEAR_ERROR_RAD


def _on_grid(region: Region) -> Region:
    side = 2 ** (round(3 * math.log2(region.side)) / 3)
    x, y = (round(6 * value / side) * side / 6 for value in region[:2])
    return region._replace(x=x, y=y, side=side, angle=round(2 * region.angle) / 2)


class Finder:
    """A new face needs joint log odds of `accept`, and a score of `least` from the pose network.

    The detector runs at each of `zooms`. It often mistakes which way up a face on its side is, so
    unclear ones are retried at `twists`.
    """

    def __init__(
        self,
        detector: NetworkDetector,
        reader: PoseReader,
        propose: float,
        accept: float,
        least: float = _HOPELESS,
        zooms: Sequence[float] = (1.0,),
        twists: Sequence[float] = (math.pi / 2, -math.pi / 2),
    ) -> None:
        self._detector, self.reader, self._twists = detector, reader, twists
        self._propose, self._accept, self._least = float(propose), float(accept), float(least)
        self._zooms = [min(max(zoom, 0.5), 4.0) for zoom in zooms]

    @classmethod
    def for_colour(cls, archive: Archive, runtime: Runtime) -> Self:
        detector, pose = (runtime.load(archive.network(name)) for name in ("detector", "pose"))
        return cls(NetworkDetector(detector), PoseReader(pose), **archive.description["scores"])

    @classmethod
    def for_depth(cls, archive: Archive, runtime: Runtime) -> Self:
        detector, pose = (runtime.load(archive.network(f"depth_{n}")) for n in ("detector", "pose"))
        reader = PoseReader(pose, depth_view)
        scores = archive.description["depth_scores"]
        # In depth, retries mostly turn covered faces into wrong ones.
        return cls(NetworkDetector(detector, depth_levels), reader, **scores, twists=())

    def find(
        self,
        picture: Array,
        camera: Camera | None,
        min_face: float | None,
        known: Sequence[Region],
        wary: bool = False,
    ) -> list[Reading]:
        taken, found = list(known), []
        least_score = max(self._least, wary * _KEEP)
        least_proof = self._accept + wary * _WARY_MARGIN
        for candidate in self._candidates(picture, min_face):
            region, score = candidate
            # The detector often takes a head with its shoulders, or an eye, for one more face.
            clash = coincide if score > _SURE else concentric
            if any(clash(region, other) for other in taken):
                continue
            upright = wary or any(math.cos(other.angle) > 0.7 for other in taken)
            reading = self._examine(picture, camera, candidate, upright * _WORTH_TURNING)
            proof = _log_odds(reading.score) + _DETECTOR_WEIGHT * _log_odds(score)
            if reading.score < least_score or proof < least_proof:
                continue
            if not any(coincide(reading.region, other) for other in taken):
                taken.append(reading.region)
                found.append(reading)
        return found

    def at_box(
        self, picture: Array, camera: Camera | None, box: Box, within: float = 0.15
    ) -> Reading | None:
        around = Region.around(box)
        for attempt, (zoom, twist) in enumerate(_BOX_STARTS):
            start = around._replace(side=around.side * zoom, angle=twist)
            reading = self.settle(picture, camera, start, within, most_passes=7)
            u, v = around.from_picture(*reading.region[:2])
            inside = max(abs(u), abs(v)) < 0.5 and 0.3 < reading.region.side / around.side < 2.5
            if inside and reading.miss < 1 and reading.score >= (0.98 if attempt else 0.9):
                return reading
        return None

    def chosen_by(
        self, picture: Array, camera: Camera | None, boxes: Sequence[Box]
    ) -> list[Reading]:
        """Each box only chooses a face: on a hard one, refinement depends on where it starts."""
        rough = [r for box in boxes if (r := self.at_box(picture, camera, box, within=1.0))]
        candidates = self._candidates(picture, None) if rough else []
        return [self._reread(picture, camera, reading.region, candidates) for reading in rough]

    def follow(self, picture: Array, camera: Camera | None, region: Region) -> Reading | None:
        reading = self.settle(picture, camera, region, within=1.3, most_passes=4)
        return reading if reading.score >= _KEEP else None

    def _candidates(self, picture: Array, min_face: float | None) -> list[Candidate]:
        """Possible faces, the likeliest first."""
        min_face = min_face or default_min_face(picture.shape[1], picture.shape[0])
        candidates = [
            candidate
            for zoom in self._zooms
            for candidate in self._detector.detect(picture, min_face * zoom, self._propose)
        ]
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def _reread(
        self, picture: Array, camera: Camera | None, face: Region, candidates: list[Candidate]
    ) -> Reading:
        """From the detector's crop; without one, from a coarse grid that most boxes agree on."""
        for candidate in candidates:
            if coincide(candidate.region, face):
                reading = self._examine(picture, camera, candidate)
                if reading.score >= _KEEP and coincide(reading.region, face):
                    return reading
        region = _on_grid(self.settle(picture, camera, face, within=0.15, most_passes=4).region)
        for views in (2, 2, 6):
            reading = self.reader.read_views(picture, region, views)
            region = reading.region
        return reading

    def _examine(
        self,
        picture: Array,
        camera: Camera | None,
        candidate: Candidate,
        least_to_turn: float = 0.0,
    ) -> Reading:
        region, score = candidate
        reading = self.settle(picture, camera, region, within=1.0, most_passes=4)
        if _is_clear(reading) or max(score, reading.score) < least_to_turn:
            return reading
        starts = (region._replace(angle=twist) for twist in self._twists)
        turned = (self.settle(picture, camera, s, within=1.0, most_passes=4) for s in starts)
        return min(filter(_is_clear, turned), key=lambda r: r.error_rad, default=reading)

    def settle(
        self, picture: Array, camera: Camera | None, region: Region, within: float, most_passes: int
    ) -> Reading:
        """Re-crop until the crop misses the face by less than `within`."""
        for _ in range(most_passes):
            if camera:
                region = region._replace(stretch=camera.sight(region.x, region.y).stretch)
            reading = self.reader.read(picture, region)
            region = reading.region
            if reading.miss < within or reading.score < _HOPELESS:
                break
        height, width = picture.shape[:2]
        if not (
            0 <= region.x < width
            and 0 <= region.y < height
            and 6 < region.side < 3 * max(width, height)
        ):
            return reading._replace(score=0.0)
        return reading
