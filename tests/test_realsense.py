"""With librealsense's software device, recorded to a file. No physical camera is involved."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import rows, run, scene

from headwise.io.clips import Reader

pytest.importorskip("pyrealsense2")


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
    assert len(frames) >= 8
    frame = frames[-1]
    assert np.array_equal(frame.image, scene((160, 120, 100, 15)))
    assert frame.depth_mm == pytest.approx(np.full((120, 160), 1500))
    assert (frame.camera.fx, frame.depth_camera.fx) == (300, 150)
    turn, shift = frame.depth_camera.relative_to(frame.camera)
    assert turn @ (0, 0, 1000) + shift == pytest.approx((35, 0, 1000), abs=0.5)
    assert frame.time_s - frames[-2].time_s == pytest.approx(1 / 30, abs=1e-3)


def test_the_command_reads_a_recording(recording):
    last = rows(run("estimate", recording).stdout)[-1]
    assert (last["track_id"], last["reference"]) == ("0", "camera")
    run("estimate", recording.with_name("absent.bag"), status=1)
