"""Calibration files that lie beside labelled pictures, and labels in their axes."""

from pathlib import Path

import numpy as np

from headwise.arrays import Array, Box
from headwise.errors import InputError
from headwise.geometry.calibration import SUFFIXES
from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement
from headwise.io.frames import Rig
from headwise.research.datasets.sample import Label


def rig_in(folder: Path) -> Rig:
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)

    def camera(stem: str, biwi_name: str) -> Camera | None:
        named = [p for p in files if p.stem.lower() == stem or p.name.lower() == biwi_name]
        cameras = set(map(Camera.load, named))
        if len(cameras) > 1:
            raise InputError(f"{' and '.join(map(str, named))} are different cameras; keep one")
        return cameras.pop() if cameras else None

    return Rig(camera("camera", "rgb.cal"), camera("depth_camera", "depth.cal"))


def rig_label(
    rig: Rig, has_picture: bool, rotation: Array, position_mm: Array | None, box: Box | None = None
) -> Label:
    """Where there is a depth camera, labels are in its axes, as Biwi's are."""
    if not (has_picture and rig.camera and rig.depth_camera):
        return Label(rotation, box, position_mm)
    labelled = Placement(rotation, np.zeros(3) if position_mm is None else position_mm)
    turned, moved = labelled.between(rig.depth_camera, rig.camera)
    position = None if position_mm is None else moved
    return Label(turned, box, position, to_biwi_axes=rotation @ turned.T)
