"""The two networks' batches, from rendered depth instead of photographs."""

import numpy as np

from headwise.arrays import Array, Log, counted
from headwise.depth.relief import depth_crop, face_relief, scene_relief
from headwise.geometry.crop import Region
from headwise.research.synthesis.people import People
from headwise.research.synthesis.scenes import random_scene
from headwise.research.training.networks.corpus import Corpus, Face, Scene
from headwise.research.training.networks.detector_batches import PATCH, DetectorBatches, Placed
from headwise.research.training.networks.pose_batches import PoseBatches


def rendered_corpus(people: People, seeds: range, log: Log) -> Corpus:
    corpus = Corpus()
    for seed in counted(seeds, log, "scenes rendered"):
        depth, camera, placements = random_scene(people, np.random.default_rng(seed))
        regions = [placement.region(camera) for placement in placements]
        inside = [r for r in regions if min(r[:2]) >= 0 and max(r[:2]) < len(depth)]
        corpus.scenes.append(Scene(depth, inside, [r for r in regions if r not in inside]))
        if placements and regions[0] in inside:  # the first is in front of the others
            corpus.faces.append(Face(depth, regions[0], placements[0].relative_rotation()))
    return corpus


class DepthPoseBatches(PoseBatches):
    def view(
        self, picture: Array, region: Region, rng: np.random.Generator, face: Face | None = None
    ) -> Array:
        patch = depth_crop(picture, region, self.size)
        if rng.random() < 0.15:  # cut off by the frame's edge or the sensor's range
            patch = patch.copy()
            np.rot90(patch, int(rng.integers(4)))[: rng.integers(self.size // 4)] = 0
        return face_relief(patch)


class DepthDetectorBatches(DetectorBatches):
    def patch(
        self, picture: Array, window: Region, placed: list[Placed], rng: np.random.Generator
    ) -> tuple[Array, list[Placed]]:
        return scene_relief(depth_crop(picture, window, PATCH)), placed
