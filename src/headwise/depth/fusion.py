"""The depth stage: refine a network's pose with the shape fit, or keep it."""

import math
from dataclasses import dataclass

import numpy as np

from headwise.arrays import Array
from headwise.depth.fit import START_DEVIATION_RAD, Fit, ShapeEvidence, fit_face
from headwise.depth.relief import depth_crop, middle_depth
from headwise.depth.shape import FaceShape
from headwise.depth.views import to_depth
from headwise.frame import Frame
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region
from headwise.geometry.face import REGION_SIDE_MM
from headwise.geometry.placement import Placement
from headwise.head import Head, changed

_MOST_CONTRADICTED, _LEAST_RELIEF, _MOST_RELIEF = 0.2, 0.6, 1.45
_LEAST_SEEN, _LEAST_SEEN_WITH_COLOUR = 0.35, 0.15
_MOST_DISAGREEMENT = 5.0  # standard deviations
_FIT_FLOOR_RAD = math.radians(0.7)  # no shape tells exactly where its owner's zero pose is
_LEAST_UNUSED = 0.4  # of the network's precision: even a very unsure pose keeps some weight
_MOST_FRAMES = 4.0  # frames of one face share their errors: many are worth only this few
_LEARNING_RATE = 0.02


@dataclass
class ShapeMemory:
    """What has been learned about one tracked person."""

    evidence: ShapeEvidence | None = None
    frames: int = 0
    correction: Array | None = None  # the last fit's rotation from the network's, in head axes

    def learn(self, fit: Fit, correction: Array) -> None:
        self.frames += 1
        self.correction = correction
        share = max(1 / self.frames, _LEARNING_RATE)
        old = self.evidence or fit.evidence
        self.evidence = ShapeEvidence(
            *(a + share * (b - a) for a, b in zip(old, fit.evidence, strict=True))
        )

    def recall(self) -> ShapeEvidence | None:
        worth = min(self.frames / 5, _MOST_FRAMES)
        return self.evidence and ShapeEvidence(*(worth * part for part in self.evidence))


def refine(
    shape: FaceShape,
    frame: Frame,
    head: Head,
    region: Region,
    memory: ShapeMemory,
    min_seen: float = 0.0,
) -> Head | None:
    """The head with depth's evidence added; None where depth is missing, covered or disagrees."""
    assert frame.depth_mm is not None
    assert head.sigma_deg is not None
    if frame.camera and frame.depth_camera and head.position_mm is not None:
        camera, depth_camera = frame.camera, frame.depth_camera
        start = Placement(head.matrix, head.position_mm).between(camera, depth_camera)
    else:
        region = to_depth(frame, region)
        if not (focal := focal_from_head_size(frame.depth_mm, region)):
            return None
        camera = depth_camera = Camera(focal, focal, region.x, region.y)
        start = Placement.from_view(region, head.matrix, camera.sight(region.x, region.y))
    guess = (
        start
        if memory.correction is None
        else start._replace(rotation=start.rotation @ memory.correction)
    )
    fit = fit_face(shape, frame.depth_mm, depth_camera, guess, memory.recall())
    memory.correction = None
    if fit is None or fit.seen < min_seen or not _confirms(fit, head):
        return None
    correction = start.rotation.T @ fit.placement.rotation
    difference = rotations.to_rotvec(correction)
    network_variance = math.radians(head.sigma_deg) ** 2
    fit_covariance = fit.covariance + _FIT_FLOOR_RAD**2 * np.eye(3)
    precision = np.linalg.inv(fit_covariance + network_variance * np.eye(3))
    if difference @ precision @ difference > _MOST_DISAGREEMENT**2:
        return None
    memory.learn(fit, correction)
    # The fit was drawn towards the network's pose already, and that share must not count twice.
    unused = max(1 - network_variance / START_DEVIATION_RAD**2, _LEAST_UNUSED) / network_variance
    gain = np.linalg.inv(np.eye(3) + unused * fit_covariance)
    fused = start.rotation @ rotations.from_rotvec(gain @ difference)
    rotation, position = Placement(fused, fit.placement.position_mm).between(depth_camera, camera)
    return changed(
        head,
        matrix=rotation,
        position_mm=position if frame.camera else None,
        sigma_deg=math.degrees(math.sqrt(np.trace(gain @ fit_covariance) / 3)),
        evidence="depth" if head.evidence == "depth" else "colour+depth",
    )


def _confirms(fit: Fit, head: Head) -> bool:
    # A glimpse of a face fits many poses, so it counts only where colour has chosen one.
    least = _LEAST_SEEN if head.evidence == "depth" else _LEAST_SEEN_WITH_COLOUR + fit.contradicted
    # A board or a photograph lies close to much of a face, but has no relief.
    return (
        fit.seen >= least
        and fit.contradicted <= _MOST_CONTRADICTED
        and _LEAST_RELIEF <= fit.relief <= _MOST_RELIEF
    )


def focal_from_head_size(depth_mm: Array, region: Region) -> float:
    """With no camera: the focal length at which this head has average size; 0 without depth."""
    return middle_depth(depth_crop(depth_mm, region, 16)) * region.side / REGION_SIDE_MM
