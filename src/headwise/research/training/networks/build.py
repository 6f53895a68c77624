"""Train, export and calibrate every network, and pack them as `default` and `accurate`."""

import copy
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Literal

import numpy as np

from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement
from headwise.io.archive import Archive, open_archive
from headwise.neural.locator import Tuning
from headwise.neural.model import load_locator
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Runtime
from headwise.research.datasets import Sample
from headwise.research.synthesis.heads import IctHeads
from headwise.research.synthesis.people import People, random_rotation
from headwise.research.synthesis.shading import render_grey
from headwise.research.training.networks import schedules
from headwise.research.training.networks.calibrate import FalseFinds, fit_confidence, fit_sigma
from headwise.research.training.networks.corpus import Corpus, Face, photo_corpora
from headwise.research.training.networks.depth_batches import rendered_corpus
from headwise.research.training.networks.run import Run
from headwise.research.training.shape import learn_shape

Part = Literal["detectors", "screen", "judge", "pose"]
_TRAINERS = {
    "detectors": schedules.train_detectors,
    "screen": schedules.train_screen,
    "judge": schedules.train_judge,
    "pose": schedules.train_pose,
}

# Calibration replaces the weights, and the confidence that a new face needs.
_DEFAULT = Tuning(
    min_face=(1 / 17, 12.0, 56.0),
    min_proposal=0.15,
    min_nested_score=0.95,
    min_first_look=0.04,
    detected_weights=(0.0, 1.0, 1.0, 1.0),
    undetected_weights=(0.0, 1.0),
    min_confidence=0.5,
    min_undetected_confidence=0.5,
    sure_confidence=0.9,
    doubtful_scores=(0.6, 0.998),
    judged_below_odds=1.0,
)
_ACCURATE = replace(_DEFAULT, zooms=(0.85, 1.2), views=10)
# Until the weights are fitted, odds mean nothing, and only a low score can end the looking.
_ONCE_FITTED = {"min_odds_so_far": (-5.5, -4.5, -6.5, -3.3), "min_first_look": 0.005}
_DEPTH = replace(
    _DEFAULT,
    min_face=(1 / 15, 12.0, 56.0),
    min_proposal=0.25,
    min_first_look=0.08,
    detected_weights=(0.0, 1.0, 1.0),
)
# Nearly half of these are faces that the labels lack.
_COLOUR_FALSE_FINDS = FalseFinds(of_nobody=0.03, of_people=0.02)
_DEPTH_FALSE_FINDS = FalseFinds(0.0004, 0.0004)  # a rendered scene is a tenth of a frame
_UNRENDERED_DEG = 2.5  # assumed, for what real heads and sensors have and renders lack
_RENDERS = "Renders of the 3D heads, with a simulated depth sensor", "Those of the 3D heads alone"


def train_part(part: Part, samples: list[Sample], heads: Path | None, run: Run) -> None:
    """Train one part of what `build_networks` needs, as a process beside the others may."""
    training, _ = photo_corpora(samples, run.log)
    run.claim(training, heads)
    _TRAINERS[part](training, heads, run)


def build_networks(
    samples: list[Sample], heads: Path | None, run: Run, terms: str
) -> dict[str, Archive]:
    """The depth stage is that of `run.start`; else it needs `heads`, or is the shipped one."""
    training, held_out = photo_corpora(samples, run.log)
    run.claim(training, heads)
    model = copy.deepcopy(run.start) or _kept_depth_stage(heads, run)
    quick, deep = schedules.train_detectors(training, heads, run)
    model.members |= {
        "detector.onnx": quick,
        "screen.onnx": schedules.train_screen(training, heads, run),
        "judge.onnx": schedules.train_judge(training, heads, run),
        "pose.onnx": schedules.train_pose(training, heads, run),
    }
    predictor = PosePredictor(Runtime().load(model.network("pose")))
    exact = _rendered_faces(IctHeads(heads)) if heads else []
    model.description["sigma"]["colour"] = fit_sigma(predictor, held_out.faces, exact)._asdict()
    model.description["training"] = {"faces": len(training.faces), "terms": terms}
    data = f"{len(training.faces)} faces and {len(training.scenes)} whole pictures"
    data += ", and the 3D heads" * bool(heads)
    names = "detector", "screen", "judge", "pose"
    model.description["networks"] |= _provenance(names, data, terms, run)
    return {
        "default": _variant(model, quick, _DEFAULT, held_out, run),
        "accurate": _variant(model, deep, _ACCURATE, held_out, run),
    }


def _variant(model: Archive, detector: bytes, start: Tuning, held_out: Corpus, run: Run) -> Archive:
    variant = Archive(copy.deepcopy(model.description), model.members | {"detector.onnx": detector})
    tuning = variant.description["tuning"]
    tuning["colour"] = asdict(start)
    locator = load_locator(variant, Runtime())
    fitted = fit_confidence(locator, held_out.scenes, _COLOUR_FALSE_FINDS, run.log)
    tuning["colour"] = asdict(fitted) | _ONCE_FITTED
    tuning["depth"]["views"] = start.views
    return variant


def _kept_depth_stage(heads: Path | None, run: Run) -> Archive:
    if heads is None:
        return open_archive("default")
    if not (path := run.folder / "depth.headwise").exists():
        _depth_stage(People(heads), run).save(path)
    return open_archive(path)


def _depth_stage(people: People, run: Run) -> Archive:
    detector, pose = schedules.train_depth(people, run)
    networks = {"depth_detector.onnx": detector, "depth_pose.onnx": pose}
    stage = Archive({"kind": "neural", "tuning": {"depth": asdict(_DEPTH)}}, networks)
    seen = run.scaled(schedules.DEPTH_SCENES, 20)
    held_out = rendered_corpus(people, range(seen, seen + 10 + seen // 8), run.log)
    locator = load_locator(stage, Runtime(), "depth")
    sigma = fit_sigma(locator.predictor, held_out.faces, [])._replace(floor_deg=_UNRENDERED_DEG)
    tuning = fit_confidence(locator, held_out.scenes, _DEPTH_FALSE_FINDS, run.log)
    stage.description |= {
        "sigma": {"depth": sigma._asdict()},
        "tuning": {"depth": asdict(tuning)},
        "networks": _provenance(("depth_detector", "depth_pose"), *_RENDERS, run),
    }
    stage.add_arrays("shape", asdict(learn_shape(people, run.scaled(2000, 40))))
    return stage


def _provenance(names: tuple[str, ...], data: str, terms: str, run: Run) -> dict[str, object]:
    return {
        name: {
            "data": data,
            "terms": terms,
            "steps": run.scaled(schedules.schedule(name, run).steps),
            "tuned_from_sha256": _digest(run.start, "screen" if name == "judge" else name),
        }
        for name in names
    }


def _digest(model: Archive | None, network: str) -> str | None:
    return sha256(model.network(network)).hexdigest() if model else None


def _rendered_faces(heads: IctHeads, count: int = 400) -> list[Face]:
    """Bare heads, which the pose network has not been trained on."""
    rng, camera = np.random.default_rng(1), Camera(600, 600, 79.5, 79.5, 160, 160)
    faces = []
    for _ in range(count):
        placement = Placement(random_rotation(rng, (70, 35, 20)), np.array((0, -25.0, 1100.0)))
        picture = render_grey(heads.expressive(heads.person(rng), rng), placement, camera)
        faces.append(Face(picture, placement.region(camera), placement.relative_rotation()))
    return faces
