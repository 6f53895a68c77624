"""From the sources that a user names to the clips that the loop takes."""

from headwise.errors import UsageError
from headwise.io.clips import Clip, Reader
from headwise.recording.loop import OnError


def gather(reader: Reader, sources: list[str], on_error: OnError) -> list[Clip]:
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
            on_error(clip)
    if reader.depth and len(clips) > 1:
        raise UsageError("--depth goes with one video or one set of pictures; run each on its own")
    return clips
