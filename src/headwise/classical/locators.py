"""The ways a feature-and-regressor model finds its square. Training uses the very same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import cv2

from headwise.classical.features.patch import Patch, cut_patch
from headwise.classical.viola_jones import ViolaJones, whiten_behind
from headwise.errors import InputError, UsageError
from headwise.frame import Frame
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.registration import register
from headwise.io.archive import Archive
from headwise.neural.locator import NetworkLocator
from headwise.neural.model import load_locator
from headwise.neural.runtime import Runtime
from headwise.stages import Candidate, Face, Locator, Origin

UNCONFIRMED = 0.5  # the confidence in a box where no cascade sees a face: it misses too many
DETECTORS = ("network", "viola-jones", "none")


class _Unverified:
    """Whatever these locators return is reported. Their frames come from `on_one_grid`."""

    min_confidence: Mapping[Origin, float] = dict.fromkeys(get_args(Origin.__value__), 0.0)
    trusts_boxes, min_nested_score = True, 0.0


class CascadeLocator(_Unverified):
    def __init__(self, cascades: ViolaJones) -> None:
        self._cascades = cascades

    def detect(
        self, frame: Frame, min_face: float | None, known: Sequence[Region] = ()
    ) -> list[Candidate]:
        return self._cascades.detect(frame.pixels, min_face, frame.depth_mm, known)

    def refine(self, frame: Frame, candidate: Candidate) -> Face | None:
        region, score, origin, _ = candidate
        if origin == "detector":  # whose fine search decides whether to look for profiles
            return Face(region, score)
        if origin == "box":
            region = region._replace(side=0.95 * region.side)
        if fine := self._cascades.settle(frame.pixels, region, frame.depth_mm):
            return Face(fine.region, fine.score)
        return Face(region, UNCONFIRMED) if origin == "box" else None


class GivenLocator(_Unverified):
    """For faces that are already cropped: the box, or else the whole picture, is the face."""

    def detect(
        self, frame: Frame, min_face: float | None, known: Sequence[Region] = ()
    ) -> list[Candidate]:
        return [Candidate(Region.around((0, 0, frame.pixels.shape[1], frame.pixels.shape[0])))]

    def refine(self, frame: Frame, candidate: Candidate) -> Face:
        given = candidate if candidate.origin == "box" else self.detect(frame, None)[0]
        return Face(given.region, 1.0)


class UprightLocator:
    """Our networks' faces in upright crops, in which a regressor can see roll."""

    trusts_boxes = False

    def __init__(self, networks: NetworkLocator) -> None:
        self._networks, self.detect = networks, networks.detect
        self.min_confidence = networks.min_confidence
        self.min_nested_score = networks.min_nested_score

    def refine(self, frame: Frame, candidate: Candidate) -> Face | None:
        if (face := self._networks.refine(frame, candidate)) is None:
            return None
        steady = self._networks.predictor.predict_views(frame.pixels, face.region, 2).region
        return Face(Region(*steady[:3]), face.confidence, face.sure)


def make_locator(detector: str, networks: Archive, runtime: Runtime) -> Locator:
    if detector == "network":
        return UprightLocator(load_locator(networks, runtime))
    if detector == "viola-jones":
        return CascadeLocator(ViolaJones())
    if detector == "none":
        return GivenLocator()
    raise UsageError(f"unknown detector '{detector}': choose from {', '.join(DETECTORS)}")


def on_one_grid(frame: Frame, needs_depth: bool) -> Frame:
    """The frame in grey, with depth registered to it if it is needed and dropped if not."""
    if frame.image is None:
        raise InputError("this model needs a picture; 'default' and 'accurate' read depth alone")
    grey, depth = to_grey(frame.image), frame.depth_mm
    if not needs_depth:
        return replace(frame, image=grey, depth_mm=None)
    if depth is None:
        raise InputError("this model needs depth, and none was given for this picture")
    size = grey.shape[1], grey.shape[0]
    if frame.camera and frame.depth_camera and frame.camera != frame.depth_camera:
        depth = register(depth, frame.depth_camera, frame.camera, size)
    elif depth.shape != grey.shape:
        depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(frame, image=grey, depth_mm=depth, depth_camera=frame.camera)


def patch_at(frame: Frame, region: Region, whiten: bool = True) -> Patch:
    """With depth, on a white background."""
    grey = frame.pixels
    focal_px = frame.camera.sight(region.x, region.y).focal_px if frame.camera else None
    if whiten and frame.depth_mm is not None:
        grey = whiten_behind(grey, frame.depth_mm, region)
    return cut_patch(grey, frame.depth_mm, region, focal_px)
