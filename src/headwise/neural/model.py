"""`default` and `accurate`: a pair of networks for colour, and a pair for depth."""

from dataclasses import replace
from typing import Literal

from headwise.depth.relief import depth_levels, depth_view
from headwise.frame import Frame
from headwise.geometry.crop import crop
from headwise.io.archive import Archive
from headwise.neural.detector import NetworkDetector, grey_levels
from headwise.neural.format1 import Format1Locator
from headwise.neural.locator import NetworkLocator, Sigma, Tuning
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Runtime
from headwise.stages import Face, Pose

Channel = Literal["colour", "depth"]
_CHANNELS = {"colour": ("", grey_levels, crop), "depth": ("depth_", depth_levels, depth_view)}


def load_networks(
    archive: Archive, runtime: Runtime, channel: Channel
) -> tuple[NetworkDetector, PosePredictor]:
    prefix, pyramid, view = _CHANNELS[channel]
    detector, pose = (runtime.load(archive.network(prefix + n)) for n in ("detector", "pose"))
    return NetworkDetector(detector, pyramid), PosePredictor(pose, view)  # type: ignore[arg-type]


def load_locator(archive: Archive, runtime: Runtime, channel: Channel = "colour") -> NetworkLocator:
    networks, description = load_networks(archive, runtime, channel), archive.description
    terms = description.get("sigma", {}).get(channel, {})
    sigma = Sigma(**{name: float(value) for name, value in terms.items()})
    if "scores" in description:
        return Format1Locator(*networks, description, sigma, channel)
    return NetworkLocator(*networks, Tuning(**description["tuning"][channel]), sigma, channel)


class NeuralModel:
    """Refining a crop gives its pose as well, so there is nothing more to measure."""

    def __init__(self, archive: Archive, runtime: Runtime, channel: Channel) -> None:
        self.locator, self._channel = load_locator(archive, runtime, channel), channel

    def prepare(self, frame: Frame) -> Frame:
        if self._channel == "colour":
            return frame
        return replace(frame, image=None, camera=frame.depth_camera)

    def measure(self, frame: Frame, face: Face) -> Pose | None:
        return face.pose
