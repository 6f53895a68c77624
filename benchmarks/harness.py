"""Inputs, clocks and the result table that every benchmark shares."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from headwise.io.video import Video

HEADWISE = str(Path(sys.executable).with_name("headwise"))


def _figure(value):
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def row(what, value, unit, peer=None):
    beside = "" if peer is None else f"{peer[0]} {_figure(peer[1])} {unit}: {peer[1] / value:.2f}x"
    print(f"| {what} | {_figure(value)} {unit} | {beside} |", flush=True)


def each_ms(action, items, rounds=5):
    """The mean over items, so that occasional detection counts; the median over rounds."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        for item in items:
            action(item)
        times.append((time.perf_counter() - start) / len(items))
    return 1000 * float(np.median(times))


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@contextmanager
def one_core():
    """Child processes inherit it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def command(*arguments, program=(HEADWISE,)):
    """(seconds, peak megabytes of the largest process)."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*program, *map(str, arguments)], **quiet)
    while process.poll() is None:
        for part in (process, *_children(process)):
            peak = max(peak, _high_water_kb(part.pid))
        time.sleep(0.01 if time.perf_counter() - start < 2 else 0.1)
    if process.returncode:
        raise RuntimeError(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, peak / 1000


def _children(process):
    try:
        return process.children()
    except psutil.Error:
        return []


def _high_water_kb(pid):
    try:
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
    except OSError, IndexError:
        return 0


@dataclass
class Bench:
    data: Path
    scratch: Path
    peer_python: Path

    @cached_property
    def _clip(self):
        with Video(self.data / "samples/video/one_person.mp4", colour=True) as video:
            return [pixels for _, (_, pixels) in zip(range(120), video, strict=False)]

    def frames(self, width, height, count=120, zoom=0.5):
        """The clip in the middle of a frame. At a zoom of 1 it fills the height."""
        rows, columns = self._clip[0].shape[:2]
        scale = zoom * height / rows
        left, top = (width - scale * columns) / 2, (height - scale * rows) / 2
        warp = np.array(((scale, 0, left), (0, scale, top)))
        border = {"borderMode": cv2.BORDER_REPLICATE}
        return [cv2.warpAffine(f, warp, (width, height), **border) for f in self._clip[:count]]

    def video(self, name, width, height, length):
        """H.264 at 30 frames a second: the clip forwards and back, encoded once and repeated."""
        frames, once, path = (
            self.frames(width, height, zoom=1),
            self.scratch / "once.mp4",
            self.scratch / name,
        )
        with av.open(once, "w") as file:
            stream = file.add_stream("libx264", 30, {"crf": "20"}, width=width, height=height)
            for pixels in frames + frames[::-1]:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
            file.mux(stream.encode(None))
        with av.open(path, "w") as file:
            for repeat in range(-(-length // (2 * len(frames)))):
                with av.open(once) as source:
                    original = source.streams.video[0]
                    stream = file.streams[0] if repeat else file.add_stream_from_template(original)
                    for packet in source.demux(original):
                        if packet.dts is not None:
                            packet.pts += repeat * original.duration
                            packet.dts += repeat * original.duration
                            packet.stream = stream
                            file.mux(packet)
        return path

    def mediapipe(self, frames, mode, faces=1):
        np.save(self.scratch / "frames.npy", frames)
        script = Path(__file__).with_name("mediapipe_peer.py")
        arguments = [self.peer_python, script, self.scratch / "frames.npy", mode, str(faces)]
        result = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)
        name = "MediaPipe" + f" (found {result['found']:.0%})" * (result["found"] < 1)
        return name, result["ms"]
