import json
import math
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image
from pyarrow import parquet
from scipy.spatial.transform import Rotation
from support import COMMAND, PORTRAIT, rows, run, scene, write_video

from headwise.geometry import rotations
from headwise.io.video import Video

HEADER = (
    "source,frame,time_s,track_id,x,y,w,h,confidence,yaw,pitch,roll,sigma_deg,"
    "qx,qy,qz,qw,x_mm,y_mm,z_mm,reference,face_visible,made_with"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PORTRAIT).save("face.png")
    Image.new("RGB", (64, 48)).save("nobody.png")
    return tmp_path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = [scene(*[(160, 120, 100, n / 2)] * (not 30 <= n < 35)) for n in range(60)]
    return write_video(
        tmp_path_factory.mktemp("clip") / "<b>clip.mp4", frames, movflags="faststart"
    )


def test_demo(folder):
    assert "yaw" in run("demo").stdout
    assert not np.array_equal(Image.open(folder / "headwise-demo.png"), PORTRAIT)


def test_rows(clean_head):
    output = run("estimate", "face.png", "nobody.png").stdout
    assert output.splitlines()[::2] == [HEADER, "nobody.png,0" + "," * 21]
    face = rows(output)[0]
    assert [float(face[key]) for key in ("yaw", "pitch", "roll")] == pytest.approx(
        clean_head.angles(), abs=1e-3
    )
    assert [float(face[f"q{key}"]) for key in "xyzw"] == pytest.approx(
        clean_head.quaternion, abs=1e-5
    )
    assert (face["z_mm"], face["reference"]) == ("", "line_of_sight")
    face = rows(run("estimate", "face.png", "--fov", 40).stdout)[0]
    assert (float(face["z_mm"]) > 300, face["reference"]) == (True, "camera")


def test_formats_hold_the_same_values(folder, clip):
    for suffix in ("csv", "jsonl", "parquet"):
        assert run("estimate", clip, "nobody.png", "--raw", "-o", f"out/r.{suffix}").stdout == ""
    lines = [json.loads(line) for line in (folder / "out/r.jsonl").read_text().splitlines()]
    assert parquet.read_table("out/r.parquet").to_pylist() == lines
    as_text = [
        {key: "" if value is None else str(value) for key, value in line.items()} for line in lines
    ]
    as_text = [line | {"face_visible": line["face_visible"].lower()} for line in as_text]
    assert rows((folder / "out/r.csv").read_text()) == as_text
    assert [line["track_id"] for line in lines[28:37]] == [0, 0, *[None] * 5, 0, 0]
    assert lines[50]["time_s"] == 2
    assert lines[50]["raw_roll"] == pytest.approx(lines[50]["roll"], abs=1)


def test_bad_inputs_cost_only_themselves(folder, clip):
    (folder / "text.jpg").write_text("hello")
    (folder / "empty.mp4").touch()
    (folder / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 2 // 3])
    result = run("estimate", "text.jpg", "gone.png", "empty.mp4", "cut.mp4", "face.png", status=1)
    assert sorted(line.split(": ")[1] for line in result.stderr.splitlines()) == [
        "cut.mp4",
        "empty.mp4",
        "gone.png",
        "text.jpg",
    ]
    sources = [row["source"] for row in rows(result.stdout)]
    assert (sources.count("cut.mp4") > 10, sources[-1]) == (True, "face.png")
    assert (
        "face.png: this model needs depth"
        in run("estimate", "face.png", "--model", "svr-rgbd", status=1).stderr
    )


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("face.png", "-o", "face.png"),
        ("face.png", "--annotate", "./face.png"),
        (".", "--annotate", "."),
        ("face.png", "nobody.png", "--annotate", "one.png"),
        ("face.png", "--fov", "200"),
        ("face.png", "--neutral", "1,2"),
        ("face.png", "--report", "r.html"),
        ("face.png", "-o", "link.csv"),
    ],
)
def test_wrong_usage_changes_nothing(folder, arguments):
    before = (folder / "face.png").read_bytes()
    os.symlink("face.png", "link.csv")
    run("estimate", *arguments, status=2)
    assert (folder / "face.png").read_bytes() == before


def test_names_stay_text(folder):
    names = ["=1+1.png", 'a,"b"\n.png', "顔.png", os.fsdecode(b"\xff.png")]
    for name in names:
        shutil.copy("nobody.png", name)
    run("estimate", *names, "-o", "r.csv")
    assert [row["source"] for row in rows((folder / "r.csv").read_text())] == [
        "./=1+1.png",
        *names[1:3],
        "\\xff.png",
    ]


def test_annotation_and_report(folder, clip):
    os.mkdir("other")
    shutil.copy("face.png", "other")
    run("estimate", "face.png", "other", clip, "--annotate", "drawn")
    assert sorted(os.listdir("drawn")) == ["<b>clip.mp4", "face-2.png", "face.png"]
    with Video(folder / "drawn" / clip.name) as video:
        assert [time_s for time_s, _ in video] == pytest.approx(np.arange(60) / 25)
    run("estimate", clip, "--report", "r.html")
    page = (folder / "r.html").read_text()
    assert "<b>" not in page
    assert "&lt;b&gt;clip.mp4" in page
    assert "0:01.20</button></td><td>0:01.40</td><td>gap" in page
    assert page.count('src="data:image') == page.count("src=") == 2


def test_openface(clip):
    ours, theirs = (
        rows(run("estimate", clip, "--fov", 60, "--format", name).stdout)
        for name in ("headwise", "openface")
    )
    assert (
        ",".join(theirs[0]) == "frame,face_id,timestamp,confidence,success,"
        "pose_Tx,pose_Ty,pose_Tz,pose_Rx,pose_Ry,pose_Rz"
    )
    assert (theirs[0]["frame"], theirs[32]["success"]) == ("1", "0")
    matrix = Rotation.from_euler(
        "XYZ", [float(theirs[50][f"pose_R{axis}"]) for axis in "xyz"]
    ).as_matrix()
    assert matrix == pytest.approx(
        rotations.from_quaternion([float(ours[50][f"q{key}"]) for key in "xyzw"]), abs=1e-4
    )
    offset = [float(theirs[50][f"pose_T{a}"]) - float(ours[50][f"{a}_mm"]) for a in "xyz"]
    assert offset == pytest.approx(matrix @ (0, 38, -5), abs=0.1)


def test_opentrack():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        (row,) = rows(run("estimate", "face.png", "--fov", 40, "--opentrack", address).stdout)
        sent = struct.unpack("<6d", listener.recv(99))
    expected = np.array(
        [float(row[key]) for key in ("x_mm", "y_mm", "z_mm", "yaw", "pitch", "roll")]
    )
    expected[:3] += 100 * rotations.from_euler(expected[3:])[:, 2]
    assert sent == pytest.approx(expected / (10, -10, 10, 1, 1, 1), abs=0.01)


def capped(limit, value):
    return lambda: resource.setrlimit(limit, (value, value))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_full_disk_or_failed_run_leaves_the_earlier_result(folder, clip, suffix):
    earlier = folder / f"r.{suffix}"
    earlier.write_text("earlier")
    result = run(
        "estimate", clip, "-o", earlier, status=1, preexec_fn=capped(resource.RLIMIT_FSIZE, 2000)
    )
    assert "too large" in result.stderr
    run("estimate", "gone.png", "-o", earlier, status=1)
    assert earlier.read_text() == "earlier"
    assert sorted(os.listdir()) == ["face.png", "nobody.png", earlier.name]


def test_a_closed_pipe_is_quiet(clip):
    with subprocess.Popen(
        [*COMMAND, "estimate", *[clip] * 20], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_keeps_the_earlier_result_and_the_rows_so_far(folder, clip):
    (folder / "r.csv").write_text("earlier")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*COMMAND, "estimate", *[clip] * 2000, "-o", "r.csv"], preexec_fn=restore
    ) as process:
        while process.poll() is None and not any(
            path.stat().st_size for path in folder.glob(".*.csv")
        ):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert (folder / "r.csv").read_text() == "earlier"
    kept = rows((folder / "r.partial.csv").read_text())
    assert kept
    assert None not in kept[-1].values()


def test_oversized_input_is_refused_within_little_memory(folder):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    for name, side in (("large.png", 12_500), ("huge.png", 90_000)):
        header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
        (folder / name).write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    (folder / "wide.bin").write_bytes(struct.pack("<ii", 2**30, 2**30))
    (folder / "runs.bin").write_bytes(struct.pack("<ii", 640, 480) + bytes(8_000_008))
    (folder / "wide.y4m").write_text("YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    with zipfile.ZipFile("big.headwise", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("model.json", "{}")
        with file.open("zeros", "w") as member:
            for _ in range(math.ceil(1.01e9 / 2**24)):
                member.write(bytes(2**24))
    cap = {"preexec_fn": capped(resource.RLIMIT_DATA, 700 * 2**20), "timeout": 60, "status": 1}
    messages = run(
        "estimate", "large.png", "huge.png", "wide.bin", "runs.bin", "wide.y4m", **cap
    ).stderr.splitlines()
    assert ["limit" in message or "runs" in message for message in messages] == [True] * 5
    assert "limit" in run("estimate", "face.png", "--model", "big.headwise", **cap).stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_estimation_opens_no_network_connection(folder, clip):
    environment = {
        key: value
        for key, value in os.environ.items()
        if key not in ("ORT_DISABLE_TELEMETRY", "CI")
    }
    trace = ["strace", "-f", "-qq", "-e", "trace=network", "-e", "signal=none", "-o", "calls"]
    subprocess.run(
        [*trace, *COMMAND, "estimate", "face.png", clip, "-o", "r.parquet"],
        check=True,
        env=environment,
    )
    assert "AF_INET" not in (folder / "calls").read_text()
    assert parquet.read_table("r.parquet").num_rows == 61


def test_import_and_help_load_nothing_heavy():
    code = "import sys, headwise.cli; print(*{'numpy', 'cv2', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
    code = (
        "import sys, headwise; headwise.Estimator().estimate('face.png');"
        "print(*{'scipy', 'sklearn', 'torch', 'numba', 'av', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
    assert "estimate" in run("--help").stdout
