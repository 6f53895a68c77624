"""Collect hard cases, from which the networks learn what is a face and what is not."""

from headwise.arrays import Array, Log, counted
from headwise.geometry.crop import Region
from headwise.neural.detector import NetworkDetector, coincide
from headwise.neural.pose import PoseReader
from headwise.research.training.networks.corpus import Corpus, Scene
from headwise.research.training.networks.pose_batches import shows

_FOOLED = 0.1
_LIKELY = 0.5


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


def with_doubtful_faces(corpus: Corpus, detector: NetworkDetector) -> Corpus:
    """Regions to ignore on which `detector` fires are mostly faces too hard to label.

    They count as faces here, and the scenes that have one count three times.
    """
    scenes, harder = [], []
    for scene in corpus.scenes:
        doubtful = _doubtful(detector, scene) if scene.ignore else []
        scenes.append(scene._replace(regions=scene.regions + doubtful))
        if doubtful:
            harder.append(scenes[-1])
    return Corpus(corpus.faces, scenes + 2 * harder)


def _doubtful(detector: NetworkDetector, scene: Scene) -> list[Region]:
    found = [c for size in (20.0, 26.0) for c in detector.detect(scene.picture, size, _LIKELY)]
    near = ([c for c in found if coincide(c.region, region)] for region in scene.ignore)
    return [max(candidates, key=lambda c: c.score).region for candidates in near if candidates]
