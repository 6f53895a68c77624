"""`default` and `accurate`: four networks for colour, and two for depth."""

import math
from dataclasses import replace
from typing import Literal

from headwise.depth.relief import depth_levels, depth_view
from headwise.errors import ModelError
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region, Stretch, crop
from headwise.io.archive import Archive
from headwise.neural.detector import NetworkDetector, grey_levels
from headwise.neural.format1 import Format1Locator
from headwise.neural.locator import NetworkLocator, Sigma, Tuning
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Runtime
from headwise.neural.screen import screen_of
from headwise.stages import Face, Pose

Channel = Literal["colour", "depth"]
_STRETCHED_FROM_DEG, _FADE_DEG = 27.0, 5.0  # off the axis; a 60-degree lens shows few faces beyond
_CHANNELS = {"colour": ("", grey_levels, crop), "depth": ("depth_", depth_levels, depth_view)}


def load_locator(archive: Archive, runtime: Runtime, channel: Channel = "colour") -> NetworkLocator:
    (prefix, pyramid, view), description = _CHANNELS[channel], archive.description
    detector = NetworkDetector(runtime.load(archive.network(f"{prefix}detector")), pyramid)
    predictor = PosePredictor(runtime.load(archive.network(f"{prefix}pose")), view)  # type: ignore[arg-type]
    terms = description.get("sigma", {}).get(channel, {})
    sigma = Sigma(**{name: float(value) for name, value in terms.items()})
    if "scores" in description:
        return Format1Locator(detector, predictor, description, sigma, channel)
    contents = (archive.members.get(f"{prefix}{name}.onnx") for name in ("screen", "judge"))
    screen, judge = (screen_of(runtime.load(content)) if content else None for content in contents)
    tuning = Tuning(**description["tuning"][channel])
    if (len(tuning.undetected_weights), len(tuning.detected_weights)) != (2, 3 + bool(screen)):
        raise ModelError("its confidence does not have a weight for each of its networks")
    return NetworkLocator(detector, predictor, tuning, sigma, channel, screen, judge)


class NeuralModel:
    """Refining a crop gives its pose as well, so only a face that a lens draws out is measured."""

    def __init__(self, archive: Archive, runtime: Runtime, channel: Channel) -> None:
        self.locator, self._channel = load_locator(archive, runtime, channel), channel

    def prepare(self, frame: Frame) -> Frame:
        if self._channel == "colour":
            return frame
        return replace(frame, image=None, camera=frame.depth_camera)

    def measure(self, frame: Frame, face: Face) -> Pose | None:
        assert face.pose
        if self._channel != "colour" or not (
            stretch := _stretch_to_undo(frame.camera, face.region)
        ):
            return face.pose
        region, views = face.region._replace(stretch=stretch), max(self.locator.tuning.views, 2)
        undone = self.locator.predictor.predict_views(frame.pixels, region, views)
        return face.pose._replace(rotation=undone.rotation)


def _stretch_to_undo(camera: Camera | None, region: Region) -> Stretch | None:
    """Only towards the edge of a wide lens: elsewhere a camera must leave the pose as it was."""
    if camera is None:
        return None
    tangent = math.hypot((region.x - camera.cx) / camera.fx, (region.y - camera.cy) / camera.fy)
    share = min((math.degrees(math.atan(tangent)) - _STRETCHED_FROM_DEG) / _FADE_DEG, 1.0)
    if share <= 0:
        return None
    a, b, c, d = camera.sight(region.x, region.y).stretch
    return 1 + share * (a - 1), share * b, share * c, 1 + share * (d - 1)
