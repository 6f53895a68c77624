"""The ways a feature-and-regressor model finds its square. Training uses the very same ones."""

from dataclasses import replace
from typing import Protocol

import cv2

from headwise.arrays import Box
from headwise.classical.features.patch import Patch, cut_patch
from headwise.classical.viola_jones import ViolaJones, whiten_behind
from headwise.errors import InputError, UsageError
from headwise.frame import Frame
from headwise.geometry.crop import Region, to_grey
from headwise.geometry.registration import register
from headwise.io.archive import Archive
from headwise.neural.detector import Candidate
from headwise.neural.finder import Finder
from headwise.neural.pose import Reading
from headwise.neural.runtime import Runtime

UNCONFIRMED = 0.25  # the confidence in a box where no cascade sees a face
DETECTORS = ("network", "viola-jones", "none")


class Locator(Protocol):
    """Frames come from `on_one_grid`."""

    def find(self, frame: Frame, min_face: float | None, wary: bool = False) -> list[Candidate]: ...

    def at_box(self, frame: Frame, box: Box) -> Candidate | None: ...

    def follow(self, frame: Frame, region: Region) -> Candidate | None: ...


class CascadeLocator:
    def __init__(self, cascades: ViolaJones) -> None:
        self._cascades = cascades

    def find(self, frame: Frame, min_face: float | None, wary: bool = False) -> list[Candidate]:
        return self._cascades.detect(frame.pixels, min_face, frame.depth_mm)

    def at_box(self, frame: Frame, box: Box) -> Candidate:
        """A cascade misses many real faces, so it cannot overrule the caller."""
        region = Region.around(box, 0.95)
        return self.follow(frame, region) or Candidate(region, UNCONFIRMED)

    def follow(self, frame: Frame, region: Region) -> Candidate | None:
        return self._cascades.settle(frame.pixels, region, frame.depth_mm)


class NetworkLocator:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    def find(self, frame: Frame, min_face: float | None, wary: bool = False) -> list[Candidate]:
        readings = self._finder.find(frame.pixels, None, min_face, (), wary)
        return [self._upright(frame, reading) for reading in readings]

    def at_box(self, frame: Frame, box: Box) -> Candidate | None:
        reading = self._finder.at_box(frame.pixels, None, box)
        return reading and self._upright(frame, reading)

    def follow(self, frame: Frame, region: Region) -> Candidate | None:
        reading = self._finder.follow(frame.pixels, None, region)
        return reading and self._upright(frame, reading)

    def _upright(self, frame: Frame, reading: Reading) -> Candidate:
        steady = self._finder.reader.read_views(frame.pixels, reading.region, 2).region
        return Candidate(Region(*steady[:3]), reading.score)


class GivenLocator:
    """For faces that are already cropped: the box, or else the whole picture, is the face."""

    def find(self, frame: Frame, min_face: float | None, wary: bool = False) -> list[Candidate]:
        return [self.at_box(frame, (0, 0, frame.pixels.shape[1], frame.pixels.shape[0]))]

    def at_box(self, frame: Frame, box: Box) -> Candidate:
        return Candidate(Region.around(box), 1.0)

    def follow(self, frame: Frame, region: Region) -> Candidate:
        return self.find(frame, None)[0]


def make_locator(detector: str, networks: Archive, runtime: Runtime) -> Locator:
    if detector == "network":
        return NetworkLocator(Finder.for_colour(networks, runtime))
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
    """As a camera turned towards the face would see it; with depth, on a white background."""
    grey, focal_px = frame.pixels, None
    if frame.camera:
        _, stretch, focal_px = frame.camera.sight(region.x, region.y)
        region = region._replace(stretch=stretch)
    if whiten and frame.depth_mm is not None:
        grey = whiten_behind(grey, frame.depth_mm, region)
    return cut_patch(grey, frame.depth_mm, region, focal_px)
