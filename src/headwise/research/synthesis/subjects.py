"""A labelled RGB-D data set of rendered people, for experiments that need many subjects' depth."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image

from headwise.arrays import Log
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement
from headwise.research.synthesis.people import People, random_rotation
from headwise.research.synthesis.scenes import render_depth
from headwise.research.synthesis.shading import render_grey

_CAMERA = Camera(520, 520, 159.5, 119.5, 320, 240)  # the middle of a Kinect's frame
_BIWI_RANGE_DEG = (75, 50, 25)
_FIRST_SEED = 10**7  # far from the seeds that shipped models are trained with


def write_subjects(people: People, folder: Path, subjects: int, frames: int, log: Log) -> None:
    """Registered pictures and depth, with `labels.csv` and `camera.json`."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["image", "depth", "subject", "qx", "qy", "qz", "qw", "x_mm", "y_mm", "z_mm"]]
    for subject in range(subjects):
        rng = np.random.default_rng(_FIRST_SEED + subject)
        person = people.ict.person(rng)
        for frame in range(frames):
            head = people.ict.expressive(person, rng)
            position = rng.uniform((-80, -50, 850), (80, 10, 1100))
            placement = Placement(random_rotation(rng, _BIWI_RANGE_DEG), position)
            names = [f"{subject:02}_{frame:04}_{kind}.png" for kind in ("grey", "depth")]
            grey = render_grey(head, placement, _CAMERA, int(rng.integers(60, 200)))
            depth = render_depth(_CAMERA, [(head, placement)], rng, hand_share=0.03)
            for name, pixels in zip(names, (grey, depth), strict=True):
                Image.fromarray(pixels).save(folder / name)
            numbers = (*rotations.to_quaternion(placement.rotation), *position)
            rows.append([*names, str(subject), *(f"{number:.6f}" for number in numbers)])
        log(f"subject {subject + 1} of {subjects} rendered")
    _CAMERA.save(folder / "camera.json")
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
