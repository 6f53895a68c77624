"""Calibration files that lie beside labelled pictures, and labels in their axes."""

from pathlib import Path

import numpy as np

from headwise.arrays import Array, Box
from headwise.geometry.camera import Camera
from headwise.geometry.placement import Placement
from headwise.io.frames import Rig
from headwise.research.datasets.sample import Label


def rig_in(folder: Path) -> Rig:
    def first(*names: str) -> Camera | None:
        return next((Camera.load(folder / n) for n in names if (folder / n).exists()), None)

    return Rig(first("rgb.cal", "camera.json"), first("depth.cal", "depth_camera.json"))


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
