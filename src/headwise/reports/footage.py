"""The pictures behind a pose table: where its video is now, and a face for each person."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, reading
from headwise.io import listing
from headwise.io.clips import Clip, Reader
from headwise.poses.table import PoseTable
from headwise.reports.drawing import annotated

_FACE_PX, _MARGIN = 112, 1.5


def bare_name(source: str) -> str:
    """Without its folders, whichever system the table was made on."""
    return PureWindowsPath(source).name


def locate(source: str, folders: Iterable[Path], by_bare_name: bool) -> Path | None:
    """A source's file or folder. A stream has none, and is never opened again."""
    names = [source, bare_name(source)] if by_bare_name else [source]
    places = (folder.absolute() / name for folder in folders for name in names if name)
    return next((p for p in places if os.path.isfile(p) or os.path.isdir(p)), None)


def crop_faces(media: Path, source: PoseTable) -> dict[int, Array]:
    """A square picture of each person, from a frame in which they are large and face the camera.

    Raises:
        InputError: `media` cannot be read, or is not what the poses were made from.
    """
    made, faces = source.provenance, dict[int, Array]()
    wanted: dict[int, dict[int, Array]] = defaultdict(dict)
    for who, person in source.faces.by_person().items():
        facing = np.nan_to_num(person.line_of_sight_rotations[:, 2, 2], nan=1).clip(0.1)
        merit = facing**4 * person.boxes[:, 3] * np.nan_to_num(person.columns.get("confidence", 1))
        if not np.isnan(merit).all():
            row = np.nanargmax(merit)
            wanted[int(person["frame"][row])][who] = person.boxes[row]
    with reading(media.name, "a video"):
        for frame, picture in _pictures(media, source, sorted(wanted)) if wanted else ():
            width, height = made.size or picture.shape[1::-1]
            scale = picture.shape[1] / width
            if abs(picture.shape[0] / height / scale - 1) > 0.02:
                raise InputError("has another shape than the video that the poses are from")
            faces |= {who: _crop(picture, box * scale) for who, box in wanted.pop(frame).items()}
        if wanted:
            raise InputError("lacks frames that the poses are from")
    return dict(sorted(faces.items()))


def _pictures(media: Path, source: PoseTable, frames: list[int]) -> Iterator[tuple[int, Array]]:
    if listing.is_video(media):
        from headwise.io.video import Video

        with Video(media) as video:
            if video.can_seek:
                times = source.frame_times[np.searchsorted(source.frames, frames)]
                yield from zip(frames, video.pictures_at(times.tolist()), strict=False)
                return
    reader = Reader(fps=source.provenance.fps or (1 if media.is_dir() else None), colour=True)
    for clip in reader.clips([str(media)]):
        if not isinstance(clip, Clip):
            raise clip
        for frame in clip.read():
            if not isinstance(frame, InputError) and frame.index in frames:
                yield frame.index, annotated(frame, [])
                if frame.index == frames[-1]:
                    return


def _crop(picture: Array, box: Array) -> Array:
    side = max(round(_MARGIN * box[2:].max()), 1)
    left, top = np.rint(box[:2] + box[2:] / 2 - side / 2)
    shift = np.array(((1, 0, -left), (0, 1, -top)))
    square = cv2.warpAffine(picture, shift, (side, side), borderValue=(128,) * 3)
    how = cv2.INTER_AREA if side > _FACE_PX else cv2.INTER_CUBIC
    return cv2.resize(square, (_FACE_PX, _FACE_PX), interpolation=how)
