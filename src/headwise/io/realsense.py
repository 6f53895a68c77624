"""RealSense cameras and their recordings, through `pyrealsense2`."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from headwise.arrays import Array
from headwise.errors import InputError, import_extra, reading
from headwise.frame import Frame
from headwise.geometry.camera import Camera
from headwise.io.clock import Clock
from headwise.io.frames import Rig

RECORDING_SUFFIXES = (".bag", ".db3")
_POLL_S = 0.05
_SAME_CLOCK_S = 60.0  # streams that start farther apart are stamped by different clocks


class _Shot(NamedTuple):
    """One stream's frame, copied: the driver has only a few buffers, and takes them back."""

    stamp_s: float
    pixels: Array
    units_mm: float | None

    @classmethod
    def of(cls, frame: Any) -> _Shot:
        is_depth = frame.is_depth_frame()
        units_mm = round(frame.as_depth_frame().get_units() * 1000, 6) if is_depth else None
        return cls(frame.get_timestamp() / 1000, np.array(frame.get_data()), units_mm)


class _Streams:
    """A device's colour and depth profiles; either may be None."""

    colour: Any
    depth: Any

    def __init__(self, rs: Any, profiles: list[Any]) -> None:
        self.colour, self.depth = (
            next((profile for profile in profiles if profile.stream_type() == kind), None)
            for kind in (rs.stream.color, rs.stream.depth)
        )
        if not (self.colour or self.depth):
            raise InputError("holds neither colour nor depth")
        self._bgr = bool(self.colour) and self.colour.format() in (rs.format.bgr8, rs.format.bgra8)
        plain = (rs.format.rgb8, rs.format.rgba8, rs.format.y8)
        if self.colour and not self._bgr and self.colour.format() not in plain:
            raise InputError(f"holds colour as {self.colour.format()}; record it as RGB8")
        origin = self.depth or self.colour
        self._cameras = [_camera(rs, p, origin) if p else None for p in (self.colour, self.depth)]

    def frame(
        self, colour: _Shot | None, depth: _Shot | None, source: str, index: int, time_s: float
    ) -> Frame:
        rig = Rig(self._cameras[0], self._cameras[1], depth.units_mm if depth else None)
        image, depth_map = (shot.pixels if shot else None for shot in (colour, depth))
        return rig.frame(image, depth_map, source, index, time_s, bgr=self._bgr)


def realsense_frames(source: str, recording: Path | None) -> Iterator[Frame]:
    """Colour and depth, or whichever a recording holds, with the device's own calibration."""
    rs = import_extra("pyrealsense2", "realsense")
    with reading(source, "a RealSense stream"):
        yield from _recorded(rs, source, recording) if recording else _live(rs, source)


def _live(rs: Any, source: str) -> Iterator[Frame]:
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_stream(rs.stream.depth)
    # Without a rate, where 0 is any, the format would be taken for the stream's index.
    config.enable_stream(rs.stream.color, format=rs.format.rgb8, framerate=0)
    profile = pipeline.start(config)
    try:
        streams, clock, index, last_s = _Streams(rs, profile.get_streams()), Clock(), 0, None
        while (result := pipeline.try_wait_for_frames(5000))[0]:
            frames = result[1].get_color_frame(), result[1].get_depth_frame()
            colour, depth = (_Shot.of(frame) if frame else None for frame in frames)
            if colour and colour.stamp_s != last_s:  # a set may repeat its slower stream's frame
                time_s = clock.tick(last_s := colour.stamp_s, 1 / streams.colour.fps())
                yield streams.frame(colour, depth, source, index, time_s)
                index += 1
        raise InputError("gave no more frames")
    finally:
        pipeline.stop()


def _recorded(rs: Any, source: str, path: Path) -> Iterator[Frame]:
    """A pipeline drops the frames that it fails to match in time, so each stream is read alone."""
    device = rs.context().load_device(str(path))
    streams = _Streams(rs, [p for sensor in device.sensors for p in sensor.get_stream_profiles()])
    with ExitStack() as stack:
        colours, depths = (
            stack.enter_context(closing(_timed(rs, path, profile))) if profile else None
            for profile in (streams.colour, streams.depth)
        )
        if colours and depths:
            shots = _paired(colours, depths, 1 / streams.depth.fps())
        elif colours:
            shots = ((time_s, shot, None) for time_s, shot in colours)
        else:
            shots = ((time_s, None, shot) for time_s, shot in depths or ())
        index = -1
        for index, (time_s, colour, depth) in enumerate(shots):
            yield streams.frame(colour, depth, source, index, time_s)
    if index < 0:
        raise InputError("holds no frames")


def _paired(
    colours: Iterator[tuple[float, _Shot]], depths: Iterator[tuple[float, _Shot]], period_s: float
) -> Iterator[tuple[float, _Shot | None, _Shot | None]]:
    """Each picture with the depth nearest in time, if that is less than a period away."""
    if (first := next(colours, None)) is None:
        return
    nearest, following = next(depths, None), next(depths, None)
    lead_s = first[1].stamp_s - nearest[1].stamp_s if nearest else 0.0
    lead_s = lead_s if abs(lead_s) < _SAME_CLOCK_S else 0.0
    for time_s, colour in chain([first], colours):
        due_s = time_s + lead_s
        while nearest and following and abs(following[0] - due_s) < abs(nearest[0] - due_s):
            nearest, following = following, next(depths, None)
        is_near = nearest and abs(nearest[0] - due_s) < 0.75 * period_s
        yield time_s, colour, nearest[1] if nearest and is_near else None


def _timed(rs: Any, path: Path, wanted: Any) -> Generator[tuple[float, _Shot]]:
    """Every frame of one stream. Playback waits for the callback, which waits for the reader."""
    playback = rs.context().load_device(str(path)).as_playback()
    playback.set_real_time(False)
    sensor, profile = next(
        (sensor, profile)
        for sensor in playback.sensors
        for profile in sensor.get_stream_profiles()
        if profile.stream_type() == wanted.stream_type()
    )
    waiting: Queue[_Shot] = Queue(4)
    closed, ended, clock = Event(), Event(), Clock()

    def receive(frame: Any) -> None:
        shot = _Shot.of(frame)
        while not closed.is_set():
            with suppress(Full):
                return waiting.put(shot, timeout=_POLL_S)

    playback.set_status_changed_callback(
        lambda status: ended.set() if status == rs.playback_status.stopped else None
    )
    sensor.open(profile)
    sensor.start(receive)
    try:
        while True:
            was_over = ended.is_set()
            try:
                shot = waiting.get(timeout=_POLL_S)
            except Empty:
                if was_over:
                    return
            else:
                yield clock.tick(shot.stamp_s, 1 / profile.fps()), shot
    finally:
        closed.set()
        with suppress(RuntimeError):  # at the end of the file, it has stopped itself
            sensor.stop()
        sensor.close()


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
