"""Collect what is mistaken for a face, so that the pose network learns to turn it down."""

from headwise.arrays import Array, Log, counted
from headwise.detectors.network import NetworkDetector
from headwise.geometry.crop import Region
from headwise.networks.pose import PoseReader
from headwise.training.networks.corpus import Scene
from headwise.training.networks.pose_batches import shows

_FOOLED = 0.1


def find_lookalikes(
    detector: NetworkDetector, scenes: list[Scene], log: Log, reader: PoseReader | None = None
) -> list[tuple[Array, Region]]:
    """The detector's false finds; with a `reader`, only the crops that fool it as well."""
    found = []
    for picture, regions, ignore in counted(scenes, log, "scenes searched for lookalikes"):
        for min_face in (20.0, 26.0, 38.0) if regions else (12.0, 15.0, 19.0, 26.0, 38.0):
            for region, _ in detector.detect(picture, min_face, least_score=0.12):
                for _ in range(3 if reader else 1):
                    if any(shows(region, face) for face in regions + ignore):
                        break
                    reading = reader and reader.read(picture, region)
                    if reading and reading.score < _FOOLED:
                        break
                    found.append((picture, region))
                    region = reading.region if reading else region
    return found
