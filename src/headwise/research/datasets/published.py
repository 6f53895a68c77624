"""Biwi, YouTube Faces, AFLW2000-3D and 300W-LP, laid out as their authors distribute them."""

import re
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
from scipy.io import loadmat

from headwise.arrays import Array, Box
from headwise.errors import InputError, reading
from headwise.geometry import rotations
from headwise.io.frames import Rig
from headwise.io.listing import IMAGE_SUFFIXES, expand, is_stray, natural_key
from headwise.research.datasets.rigs import rig_in, rig_label
from headwise.research.datasets.sample import Label, Sample

_SAME_BIWI_PERSON = {"15": "03", "18": "05", "21": "02", "22": "07"}
_YOUTUBE_FAILURE = 1000
_AFLW_MOST_DEG = 99
_300W_LP_SIDE = 450


def find(folder: Path, *patterns: str) -> list[Path]:
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return sorted((p for p in paths if not is_stray(p.name)), key=lambda p: natural_key(str(p)))


def read_biwi(poses: list[Path]) -> list[Sample]:
    rigs = {folder: rig_in(folder) for folder in {path.parent for path in poses}}
    samples = []
    for path in poses:
        with reading(path, "a Biwi pose"):
            rows = np.array(path.read_text(encoding="utf-8-sig").split(), float).reshape(4, 3)
            rotation = rotations.nearest_rotation(rows[:3])
        beside = (
            path.with_name(path.name.replace("pose.txt", end)) for end in ("rgb.png", "depth.bin")
        )
        picture, depth = (file if file.exists() else None for file in beside)
        rig, sequence = rigs[path.parent], path.resolve().parent.name
        samples.append(
            Sample(
                str(picture or depth or path),
                partial(rig.frame, picture, depth, str(picture or depth or path)),
                [rig_label(rig, picture is not None, rotation, rows[3])],
                _SAME_BIWI_PERSON.get(sequence, sequence),
                sequence,
            )
        )
    return samples


def read_youtube_faces(folder: Path) -> list[Sample]:
    samples = []
    for path in find(folder / "headpose_DB", "headorient_apirun_*.mat"):
        person, video = path.stem.removeprefix("headorient_apirun_").rsplit("_", 1)
        frames = folder / "frame_images_DB" / person / video
        if not frames.is_dir():
            continue
        pictures, boxes = expand(str(frames), IMAGE_SUFFIXES), _youtube_boxes(frames.parent)
        with reading(path, "YouTube Faces poses"):
            poses = loadmat(path)["headpose"].T.astype(float)
            if len(poses) != len(pictures):
                raise InputError(
                    f"has {len(poses)} poses for the {len(pictures)} frames in {frames}"
                )
        for picture, (rightwards, roll, pitch) in zip(pictures, poses, strict=True):
            if _YOUTUBE_FAILURE not in (rightwards, roll, pitch):
                rotation = rotations.from_euler((-rightwards, pitch, roll))
                label = Label(rotation, boxes.get((video, picture.name)))
                load = partial(Rig().frame, picture, None, str(picture))
                samples.append(Sample(str(picture), load, [label], person, f"{person}/{video}"))
    return samples


def _youtube_boxes(person: Path) -> dict[tuple[str, ...], Box]:
    path, boxes = person.with_name(f"{person.name}.labeled_faces.txt"), {}
    with reading(path, "YouTube Faces boxes"):
        lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
        for name, _, *numbers in (line.split(",") for line in lines if line.strip()):
            x, y, w, h = map(float, numbers[:4])
            boxes[PureWindowsPath(name).parts[-2:]] = (x - w / 2, y - h / 2, w, h)
    return boxes


def read_aflw_style(labels: list[Path]) -> list[Sample]:
    """AFLW2000-3D and 300W-LP, without the poses beyond 99 degrees, as is usual."""
    samples = []
    for path in labels:
        with reading(path, "an AFLW2000 or 300W-LP label"):
            fields = loadmat(path, variable_names=("Pose_Para", "pt3d_68"))
            pitch, yaw, roll = np.degrees(fields["Pose_Para"].ravel()[:3])
            points = fields["pt3d_68"][:2] if "pt3d_68" in fields else _turned_landmarks(path)
        if max(abs(pitch), abs(yaw), abs(roll)) > _AFLW_MOST_DEG:
            continue
        box = None
        if points is not None and (seen := (points > 0).all(0)).sum() > 2:
            (x, y), (w, h) = points[:, seen].min(1).tolist(), np.ptp(points[:, seen], 1).tolist()
            box = (x, y, w, h)
        picture = path.with_suffix(".jpg")
        # 300W-LP turns and flips each photograph many times, under numbered names.
        person = re.sub(r"_\d+$", "", path.stem).replace("_Flip", "")
        label = Label(rotations.from_euler((yaw, pitch, roll), "aflw"), box)
        load = partial(Rig().frame, picture, None, str(picture))
        samples.append(Sample(str(picture), load, [label], person))
    return samples


def _turned_landmarks(label: Path) -> Array | None:
    """Shape (2, 68). A 300W-LP label's own `pt2d` is of the photograph before it was turned."""
    landmarks, folder = label.absolute().parent.parent / "landmarks", label.absolute().parent.name
    for subset in (folder, folder.removesuffix("_Flip")):
        if (path := landmarks / subset / f"{label.stem}_pts.mat").exists():
            x, y = loadmat(path, variable_names=("pts_2d",))["pts_2d"].T.astype(float)
            return np.array((x if subset == folder else _300W_LP_SIDE - x, y))
    return None
