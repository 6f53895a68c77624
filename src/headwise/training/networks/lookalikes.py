"""Collect the detector's mistakes, so that the pose network learns to turn them down."""

from headwise.arrays import Array, Log, counted
from headwise.detectors.network import NetworkDetector
from headwise.geometry.crop import Region
from headwise.training.networks.corpus import Scene
from headwise.training.networks.pose_batches import shows


def find_lookalikes(
    detector: NetworkDetector, scenes: list[Scene], log: Log
) -> list[tuple[Array, Region]]:
    found = []
    for picture, regions, ignore in counted(scenes, log, "scenes searched for lookalikes"):
        for min_face in (26.0, 38.0) if regions else (12.0, 15.0, 19.0, 26.0, 38.0):
            candidates = detector.detect(picture, min_face, least_score=0.1)
            found += [
                (picture, region)
                for region, _ in candidates
                if not any(shows(region, face) for face in regions + ignore)
            ]
    return found
