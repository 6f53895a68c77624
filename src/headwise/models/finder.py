"""A detector and a pose network working together, on colour or on depth."""

import math
from collections.abc import Sequence
from typing import Self

from headwise.archive import Archive
from headwise.arrays import Array, Box
from headwise.depth.relief import depth_levels, depth_view
from headwise.detectors.network import NetworkDetector, coincide, concentric, default_min_face
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.networks.pose import PoseReader, Reading
from headwise.networks.runtime import Runtime

_HOPELESS = 0.03  # a first look that scores less is not worth a second
_SURE = 0.95  # of the detector
_WARY_MARGIN = 4.0  # in log odds
_KEEP = 0.5  # enough for a tracked face
_DETECTOR_WEIGHT = 3.0  # its focal loss makes its log odds timid
_BOX_STARTS = ((1.0, 0.0), (0.6, 0.0), (1.4, 0.0), (0.9, 1.1), (0.9, -1.1))  # zoom and twist


def _log_odds(score: float) -> float:
    return math.log(max(score, 1e-9) / max(1 - score, 1e-9))


class Finder:
    """`accept` is the least joint log odds of a face. The detector runs at each of `zooms`."""

    def __init__(
        self,
        detector: NetworkDetector,
        reader: PoseReader,
        propose: float,
        accept: float,
        zooms: Sequence[float] = (1.0,),
    ) -> None:
        self._detector, self.reader = detector, reader
        self._propose, self._accept = float(propose), float(accept)
        self._zooms = [min(max(zoom, 0.5), 2.0) for zoom in zooms]

    @classmethod
    def for_colour(cls, archive: Archive, runtime: Runtime) -> Self:
        detector, pose = (runtime.load(archive.network(name)) for name in ("detector", "pose"))
        return cls(NetworkDetector(detector), PoseReader(pose), **archive.description["scores"])

    @classmethod
    def for_depth(cls, archive: Archive, runtime: Runtime) -> Self:
        detector, pose = (runtime.load(archive.network(f"depth_{n}")) for n in ("detector", "pose"))
        reader = PoseReader(pose, depth_view)
        scores = archive.description["depth_scores"]
        return cls(NetworkDetector(detector, depth_levels), reader, **scores)

    def find(
        self,
        picture: Array,
        camera: Camera | None,
        min_face: float | None,
        known: Sequence[Region],
        wary: bool = False,
    ) -> list[Reading]:
        min_face = min_face or default_min_face(picture.shape[1], picture.shape[0])
        taken, found = list(known), []
        least_score = _KEEP if wary else _HOPELESS
        least_proof = self._accept + wary * _WARY_MARGIN
        candidates = [
            candidate
            for zoom in self._zooms
            for candidate in self._detector.detect(picture, min_face * zoom, self._propose)
        ]
        for region, score in sorted(candidates, key=lambda candidate: -candidate.score):
            # The detector often takes a head with its shoulders, or an eye, for one more face.
            clash = coincide if score > _SURE else concentric
            if any(clash(region, other) for other in taken):
                continue
            reading = self.settle(picture, camera, region, within=1.0, most_passes=4)
            proof = _log_odds(reading.score) + _DETECTOR_WEIGHT * _log_odds(score)
            if reading.score < least_score or proof < least_proof:
                continue
            if not any(coincide(reading.region, other) for other in taken):
                taken.append(reading.region)
                found.append(reading)
        return found

    def at_box(self, picture: Array, camera: Camera | None, box: Box) -> Reading | None:
        around = Region.around(box)
        for attempt, (zoom, twist) in enumerate(_BOX_STARTS):
            start = around._replace(side=around.side * zoom, angle=twist)
            reading = self.settle(picture, camera, start, within=0.15, most_passes=7)
            u, v = around.from_picture(*reading.region[:2])
            inside = max(abs(u), abs(v)) < 0.5 and 0.3 < reading.region.side / around.side < 2.5
            if inside and reading.miss < 1 and reading.score >= (0.98 if attempt else 0.9):
                return reading
        return None

    def follow(self, picture: Array, camera: Camera | None, region: Region) -> Reading | None:
        reading = self.settle(picture, camera, region, within=1.3, most_passes=4)
        return reading if reading.score >= _KEEP else None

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
