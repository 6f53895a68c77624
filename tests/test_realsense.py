"""With librealsense's software device, recorded to a file. No physical camera is involved."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from support import rows, run, scene

from headwise import UsageError
from headwise.io.clips import Reader
from headwise.io.frames import Rig

rs = pytest.importorskip("pyrealsense2")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("realsense")
    np.save(folder / "picture.npy", scene((160, 120, 100, 15)))
    # The recorder finishes its file only when its process ends.
    subprocess.run(
        [sys.executable, Path(__file__).with_name("record_realsense.py"), folder], check=True
    )
    return next(folder.glob("recording.*"))


def test_frames_carry_the_devices_calibration_and_units(recording):
    (clip,) = Reader().clips([str(recording)])
    frames = list(clip.read())
    frame = frames[0]
    assert np.array_equal(frame.image, scene((160, 120, 100, 15)))
    assert frame.depth_mm == pytest.approx(np.full((120, 160), 1500))
    assert (frame.camera.fx, frame.depth_camera.fx) == (300, 150)
    turn, shift = frame.depth_camera.relative_to(frame.camera)
    assert turn @ (0, 0, 1000) + shift == pytest.approx((35, 0, 1000), abs=0.5)


@pytest.mark.parametrize("pause_s", [0, 0.03])
def test_every_frame_is_read_with_its_own_depth(recording, pause_s):
    with closing(sqlite3.connect(recording)) as file:  # the recorder may leave out the last frame
        (count,) = file.execute(
            "SELECT count(*) FROM messages JOIN topics ON topics.id = topic_id"
            " WHERE name LIKE '%Color_0/image/metadata'"
        ).fetchone()
    assert count >= 29
    (clip,) = Reader().clips([str(recording)])
    frames = [time.sleep(pause_s) or frame for frame in clip.read()]
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(count) / 30, abs=1e-3)
    distances = [None if frame.depth_mm is None else frame.depth_mm[0, 0] for frame in frames]
    assert distances == [None if index == 7 else 1500 + index for index in range(count)]


def test_reading_can_stop_early_and_options_are_not_ignored(recording):
    (clip,) = Reader().clips([str(recording)])
    with closing(clip.read()) as frames:
        assert next(frames).index == 0
    with pytest.raises(UsageError, match="its own cameras"):
        list(Reader(Rig(fov_deg=60)).clips([str(recording)]))


def test_a_camera_is_read_through_a_pipeline(recording, monkeypatch):
    config = rs.config()
    config.enable_device_from_file(str(recording))  # in real time and repeating, as a device
    monkeypatch.setattr(rs, "config", lambda: config)
    (clip,) = Reader().clips(["realsense"])
    with closing(clip.read()) as frames:
        seen = list(islice(frames, 20))  # past the step back of its clock
    assert clip.live
    assert np.diff([frame.time_s for frame in seen]).min() > 0
    assert 1500 <= seen[-1].depth_mm[0, 0] < 1530
    assert (seen[-1].camera.fx, seen[-1].image.shape) == (300, (240, 320, 3))


def test_the_command_reads_a_recording(recording):
    last = rows(run("estimate", recording).stdout)[-1]
    assert (last["track_id"], last["reference"]) == ("0", "camera")
    run("estimate", recording.with_name("absent.bag"), status=1)
