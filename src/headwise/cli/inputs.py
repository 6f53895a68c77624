"""Gather a command's clips, and make sure that its outputs harm none of them."""

from collections.abc import Iterable
from pathlib import Path

from headwise.cli.console import Failures
from headwise.errors import UsageError
from headwise.io.clips import Clip, Reader
from headwise.io.files import partial_name, refuse_overwrite


def gather(reader: Reader, sources: list[str], failures: Failures) -> list[Clip]:
    if not sources and not reader.depth:
        raise UsageError("name a picture, folder, video or webcam, or give --depth alone")
    rig = reader.rig
    if sources and reader.depth and rig.depth_camera and not (rig.camera or rig.fov_deg):
        raise UsageError("with pictures and --depth-camera, give --camera too")
    clips = []
    for clip in reader.clips(sources):
        if isinstance(clip, Clip):
            clips.append(clip)
        else:
            failures(clip)
    if reader.depth and len(clips) > 1:
        raise UsageError("--depth goes with one video or one set of pictures; run each on its own")
    return clips


def protect(
    outputs: Iterable[Path | None], clips: list[Clip], others: Iterable[Path | None]
) -> None:
    named = [path for path in outputs if path]
    if len({path.resolve() for path in named}) < len(named):
        raise UsageError("two outputs have the same name")
    inputs = [*(file for clip in clips for file in clip.files), *filter(None, others)]
    refuse_overwrite([*named, *map(partial_name, named)], inputs)
