"""What the commands write: nothing unnamed is lost, and other programs' formats are theirs."""

import io
import os
import select
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from commands import call
from PIL import Image
from scipy.spatial.transform import Rotation
from support import rows, scene, write_video

import headwise
from headwise.geometry import rotations
from headwise.io import opentrack
from headwise.io.clips import Clip
from headwise.io.frames import Rig
from headwise.io.tables import csv_writer, open_table
from headwise.live.session import Service, Session
from headwise.recording.loop import process
from headwise.recording.settings import Settings


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for day, roll in (("day1", 0), ("day2", 9)):
        os.mkdir(day)
        for suffix in ("jpg", "png", "webp", "tif", "bmp"):
            Image.fromarray(scene((70, 120, 90, roll))).save(f"{day}/IMG_1.{suffix}")
        write_video(f"{day}/v.mp4", [scene((70, 120, 90, roll + n)) for n in range(8)])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_annotating_into_a_folder_replaces_only_our_own_drawings_of_the_same_inputs():
    originals = contents("day2")
    assert "IMG_1" in call("estimate", "day1", "--annotate", "day2", status=2).stderr
    assert contents("day2") == originals
    for _ in range(2):
        call("estimate", "day1", "--annotate", "drawn")
    drawn = contents("drawn")
    assert {Image.open(path).convert("L").size for path in Path("drawn").glob("IMG*")} == {
        (320, 240)
    }
    with av.open("drawn/v.mp4") as video:
        assert len(list(video.decode(video=0))) == 8
    for name in drawn:
        call("estimate", f"day2/{name}", "--annotate", "drawn", status=2)
    assert contents("drawn") == drawn
    Image.open("drawn/IMG_1.png").rotate(1).save("drawn/IMG_1.png")
    call("estimate", "day1", "--annotate", "drawn", status=2)


def test_a_report_folder_keeps_any_other_report():
    for _ in range(2):
        call("estimate", "day1/v.mp4", "--report", "out")
    call("estimate", "day2/v.mp4", "--report", "out", status=2)
    Path("out/report.html").write_text("mine")
    call("estimate", "day1/v.mp4", "--report", "out", status=2)
    assert contents("out") == {"report.html": b"mine"}


def test_demo_keeps_a_file_of_its_name():
    Path("headwise-demo.png").write_text("mine")
    for _ in range(2):
        assert "Saved headwise-demo-2.png" in call("demo").stdout
    assert Path("headwise-demo.png").read_text() == "mine"


def test_the_rows_after_ctrl_c_replace_nothing():
    def interrupted():
        with open_table(Path("r.csv"), {"frame": int}) as write:
            write([7])
            raise KeyboardInterrupt

    Path("r.partial.csv").write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [Path(f"r.partial{n}.csv").read_text() for n in ("", "-2")] == ["mine", "frame\n7\n"]


def test_a_named_pipe_gets_each_row_at_once_and_stays_a_pipe():
    os.mkfifo("r.jsonl")
    reader = os.open("r.jsonl", os.O_RDONLY | os.O_NONBLOCK)
    with open_table(Path("r.jsonl"), {"frame": int}) as write:
        write([7])
        assert os.read(reader, 99) == b'{"frame": 7}\n'
    os.close(reader)
    assert Path("r.jsonl").is_fifo()


def test_standard_output_that_is_a_pipe_gets_each_row_at_once():
    code = (
        "from headwise.io.tables import open_table\n"
        "with open_table(None, {'frame': int}) as write: write([7]); open(0).read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(
        [sys.executable, "-E", "-c", code], **pipes, cwd=headwise.__path__[0] + "/.."
    ) as process:
        for line in (b"frame\n", b"7\n"):
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline() == line


def test_any_text_stays_in_its_cell_and_is_no_formula():
    text = io.StringIO()
    csv_writer(text, {"source": str, "target": str, "yaw": float})(["a\rb.jpg", "=1+1", -1.5])
    assert text.getvalue() == 'source,target,yaw\n"a\rb.jpg",\'=1+1,-1.5\n'


def test_options_that_add_something_leave_the_rows():
    plain = rows(call("estimate", "day1/v.mp4").stdout)
    for option in (("--report", "r.html"), ("--raw",)):
        added = rows(call("estimate", "day1/v.mp4", *option).stdout)
        assert [{name: row[name] for name in plain[0]} for row in added] == plain


def test_raw_is_the_unsmoothed_pose_and_each_smoothing_differs():
    def rolls(column, *options):
        return tuple(row[column] for row in rows(call("estimate", "day1/v.mp4", *options).stdout))

    smoothed = {name: rolls("roll", "--smoothing", name) for name in ("zero-lag", "live", "none")}
    assert len(set(smoothed.values())) == 3
    assert rolls("raw_roll", "--raw") == smoothed["none"]


@pytest.mark.parametrize("smoothing", ["zero-lag", "live"])
def test_the_strength_of_smoothing(smoothing):
    def smoothed_away(strength):
        made = headwise.track(
            "day1/v.mp4", raw=True, smoothing=smoothing, smoothing_strength=strength
        )
        assert made.provenance.smoothing_strength == (None if strength == 1 else strength)
        return abs(made.table["roll"] - made.table["raw_roll"]).mean()

    assert 0 == smoothed_away(0) < smoothed_away(1) < smoothed_away(4)
    assert (
        "smoothing_strength=4" in call("estimate", "day1/v.mp4", "--smoothing-strength", 4).stdout
    )
    call("estimate", "day1/v.mp4", "--smoothing-strength", "nan", status=2)


def test_the_live_page_sends_the_same_pivot_after_recentring_one_of_two():
    picture, sent = io.BytesIO(), []
    Image.fromarray(scene((90, 120, 100, 20), (240, 120, 70, 0, 1))).save(picture, "png")
    sender = opentrack.OpentrackSender("127.0.0.1")
    sender.close()
    sender._socket = SimpleNamespace(sendto=lambda data, _: sent.append(struct.unpack("<6d", data)))
    session = Session(Service(rig=Rig(fov_deg=70), opentrack=sender))
    for n in range(12):
        if n == 11:
            session.command('{"recentre": 1}')
        session.frame(struct.pack("<ddI", n / 25, 1, n) + picture.getvalue())
    assert sent[-1][:3] == pytest.approx(sent[-2][:3], abs=0.2)
    assert sent[-1][3:] == pytest.approx((0, 0, 0), abs=1)


def test_a_frame_without_depth_costs_only_itself():
    picture, depth = scene((160, 120, 100, 0)), np.full((240, 320), 800, np.uint16)
    frames = [
        Rig().frame(picture, None if n in (2, 3) else depth, "v", n, n / 25) for n in range(6)
    ]
    clip, settings, errors = (
        Clip("v", lambda: iter(frames), has_depth=True),
        Settings("svr-rgbd"),
        [],
    )
    results = process(clip, settings.estimator(), settings, errors.append)
    assert [(r.frame.index, r.heads[0].track_id) for r in results] == [(n, 0) for n in (0, 1, 4, 5)]
    assert [str(error)[:37] for error in errors] == ["v: at frame 2: this model needs depth"]


def numbers(row, pattern, axes="xyz"):
    return np.array([float(row[pattern.format(axis)]) for axis in axes])


@pytest.mark.parametrize("options", [(), ("--camera-tilt", "0,20,0", "--neutral", "25,0,0")])
@pytest.mark.parametrize("model", ["default", "rvm"])
def test_openface_gets_its_own_camera_and_origin(options, model):
    headwise.Camera(250, 250, 160, 120).save("guess.json")
    command = ("estimate", "day1/IMG_1.png", "--model", model, *options)
    (ours,) = rows(call(*command, "--camera", "guess.json").stdout)
    rotation = rotations.from_quaternion(numbers(ours, "q{}", "xyzw"))
    neutral = rotations.from_euler((25 if options else 0, 0, 0))
    origin = numbers(ours, "{}_mm") + neutral @ rotation @ (0, 38, -5)
    for camera, degrees, share in ((("--camera", "guess.json"), 0.01, 1e-3), ((), 0.2, 0.08)):
        (theirs,) = rows(call(*command, *camera, "--format", "openface").stdout)
        assert list(theirs)[:3] == ["face", "confidence", "pose_Tx"]
        turned = Rotation.from_euler("XYZ", numbers(theirs, "pose_R{}")).as_matrix()
        assert rotations.geodesic_deg(turned, rotation) < degrees
        assert np.linalg.norm(numbers(theirs, "pose_T{}") - origin) < share * origin[2]


@pytest.mark.parametrize("neutral", [None, (30, 10, 0)])
def test_a_turn_about_the_neck_does_not_move_opentracks_position(estimator, neutral):
    (head,) = estimator.estimate("day1/IMG_1.png")
    for angles in ((0, 0, 0), (40, 0, 0), (-20, 30, 10)):
        rotation = rotations.from_euler(angles)
        turned = replace(head, matrix=rotation, position_mm=(50, 20, 700) - 100 * rotation[:, 2])
        packet = opentrack.packet(headwise.Alignment(neutral=neutral).apply(turned), neutral)
        assert struct.unpack("<6d", packet)[:3] == pytest.approx((5, -2, 70))
