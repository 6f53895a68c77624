"""What the estimator needs from a model, whether it is neural or follows one of the papers."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from headwise.arrays import Array, Box
from headwise.frame import Frame
from headwise.geometry.crop import Region
from headwise.head import Evidence

type Origin = Literal["detector", "box", "earlier frame"]


class Candidate(NamedTuple):
    """A place where a face may be."""

    region: Region
    score: float = 0.5  # the detector's
    origin: Origin = "detector"
    mirror: bool = False  # whether networks that take one view should add its mirror image


class Pose(NamedTuple):
    rotation: Array  # relative to the line of sight
    box: Box
    sigma_deg: float | None = None
    evidence: Evidence = "colour"
    distance_mm: float | None = None  # to the eyes, where the model measured it


class Face(NamedTuple):
    """A candidate whose crop has been refined."""

    region: Region
    confidence: float
    sure: bool = True  # clutter is very seldom so convincing
    pose: Pose | None = None  # where refining gave one on the way


class Locator(Protocol):
    """Detects faces, and refines their crops."""

    @property
    def min_confidence(self) -> Mapping[Origin, float]:
        """What a face needs, by where its candidate came from."""

    @property
    def trusts_boxes(self) -> bool:
        """Whether a caller's box is better evidence than this detector's."""

    @property
    def min_nested_score(self) -> float:
        """What a candidate needs where a face of another size is known."""

    def detect(
        self, frame: Frame, min_face: float | None, known: Sequence[Region] = ()
    ) -> list[Candidate]:
        """The likeliest first. It need not examine the `known` faces."""

    def refine(self, frame: Frame, candidate: Candidate) -> Face | None:
        """None where there is plainly no face."""


class Model(Protocol):
    """Reads heads from one kind of picture: colour, or depth."""

    @property
    def locator(self) -> Locator:
        """It is given frames from `prepare`."""

    def prepare(self, frame: Frame) -> Frame:
        """The frame as this model reads it. Raises InputError if it lacks what is needed."""

    def measure(self, frame: Frame, face: Face) -> Pose | None:
        """The pose of a face that the locator found."""
