"""Collect hard cases, from which the networks learn what is a face and what is not."""

from collections import defaultdict

from headwise.arrays import Array, Log, counted
from headwise.detectors.network import Candidate, NetworkDetector, coincide
from headwise.geometry.crop import Region
from headwise.networks.pose import PoseReader
from headwise.training.networks.corpus import Corpus, Scene
from headwise.training.networks.pose_batches import shows

_FOOLED = 0.1
_LIKELY = 0.5


def find_doubtful(detector: NetworkDetector, scenes: list[Scene]) -> list[tuple[Array, Candidate]]:
    """The detector's finds among the regions to ignore, on which it was not trained."""
    found = []
    for picture, _, ignore in scenes:
        sizes = (20.0, 26.0) if ignore else ()
        candidates = [c for min_face in sizes for c in detector.detect(picture, min_face, _LIKELY)]
        for region in ignore:
            if near := [c for c in candidates if coincide(c.region, region)]:
                found.append((picture, max(near, key=lambda candidate: candidate.score)))
    return found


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


def with_doubtful_faces(corpus: Corpus) -> Corpus:
    """Its doubtful regions count as faces, and the scenes that have one count three times."""
    added = defaultdict(list)
    for picture, candidate in corpus.doubtful:
        added[id(picture)].append(candidate.region)
    scenes = [s._replace(regions=s.regions + added[id(s.picture)]) for s in corpus.scenes]
    return Corpus(corpus.faces, scenes + 2 * [s for s in scenes if added[id(s.picture)]])
