"""RealSense cameras and their recordings, through `pyrealsense2`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from headwise.errors import InputError, import_extra, reading
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.io.frames import Rig

RECORDING_SUFFIXES = (".bag", ".db3")


def realsense_frames(source: str, recording: Path | None) -> Iterator[Frame]:
    """Colour and depth, or whichever a recording holds, with the device's own calibration."""
    rs = import_extra("pyrealsense2", "realsense")
    pipeline, config = rs.pipeline(), rs.config()
    with reading(source, "a RealSense stream"):
        if recording:
            config.enable_device_from_file(str(recording), repeat_playback=False)
        else:
            config.enable_stream(rs.stream.depth)
            config.enable_stream(rs.stream.color, rs.format.rgb8)
        profile = pipeline.start(config)
        try:
            if recording:
                profile.get_device().as_playback().set_real_time(False)  # drop no frame
            kinds = {stream.stream_type() for stream in profile.get_streams()}
            index, start_ms, last_s = 0, None, -1.0
            while (result := pipeline.try_wait_for_frames(1000 if recording else 5000))[0]:
                colour, depth = result[1].get_color_frame(), result[1].get_depth_frame()
                if not (colour if rs.stream.color in kinds else depth):
                    continue
                now_ms = (colour or depth).get_timestamp()
                start_ms = now_ms if start_ms is None else start_ms
                if (time_s := (now_ms - start_ms) / 1000) > last_s:
                    yield _frame(rs, colour, depth, source, index, time_s)
                    index, last_s = index + 1, time_s
            if not recording or not index:
                raise InputError("gave no more frames")
        finally:
            pipeline.stop()


def _frame(rs: Any, colour: Any, depth: Any, source: str, index: int, time_s: float) -> Frame:
    formats = (rs.format.rgb8, rs.format.rgba8, rs.format.y8, rs.format.bgr8, rs.format.bgra8)
    if colour and colour.profile.format() not in formats:
        raise InputError(f"holds colour as {colour.profile.format()}; record it as RGB8")
    origin = (depth or colour).profile
    camera, depth_camera = (_camera(rs, f.profile, origin) if f else None for f in (colour, depth))
    rig = Rig(camera, depth_camera, round(depth.get_units() * 1000, 6) if depth else None)
    # Copies, because the driver has only a few buffers and takes them back.
    image, depth_map = (np.array(f.get_data()) if f else None for f in (colour, depth))
    bgr = bool(colour) and colour.profile.format() in formats[3:]
    return rig.frame(image, depth_map, source, index, time_s, bgr=bgr)


def _camera(rs: Any, profile: Any, origin: Any) -> Camera:
    lens = profile.as_video_stream_profile().get_intrinsics()
    models = rs.distortion
    if any(lens.coeffs) and lens.model in (models.kannala_brandt4, models.ftheta):
        raise InputError("uses a fisheye lens model, which headwise does not have")
    extrinsics = origin.get_extrinsics_to(profile)
    return Camera(
        *(lens.fx, lens.fy, lens.ppx, lens.ppy, lens.width, lens.height),
        distortion=tuple(lens.coeffs),
        rotation=tuple(np.reshape(extrinsics.rotation, (3, 3)).T.flat),  # stored by column
        translation_mm=tuple(1000 * metres for metres in extrinsics.translation),
    )
