import json
import os
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas
import pytest
from commands import call
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pyarrow import parquet
from support import PORTRAIT, rows, scene, write_video

import headwise
from headwise import InputError, Recording
from headwise.geometry import rotations
from headwise.io.rows import Layout
from headwise.poses.provenance import Provenance
from headwise.poses.table import PoseTable

STORED = Path(__file__).parent / "stored"
SAMPLE = STORED / "tables-0.2.0" / "poses.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = [scene(*[(90, 120, 90, n)] * (not 4 <= n < 6)) for n in range(12)]
    return write_video(tmp_path_factory.mktemp("clip") / "a.mp4", frames, movflags="faststart")


def cells(recording):
    return [dict(zip(recording.table.columns, row, strict=True)) for row in recording.table.rows()]


def made_up(angles, source="a.mp4", rate=30):
    columns = {"source": str, "frame": int, "time_s": float, "track_id": int}
    columns |= {"yaw": float, "pitch": float, "roll": float, "reference": str}
    made = ([source, n, n / rate, 0, *pose, "line_of_sight"] for n, pose in enumerate(angles))
    return Recording(PoseTable.from_rows(columns, made))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_track_saves_what_the_command_writes_and_loads_it_back(clip, suffix):
    Image.fromarray(PORTRAIT).save("=a\r.png")
    recording = headwise.track([clip, "=a\r.png"], fov=60, neutral=(5, 0, 0), raw=True)
    recording.save(f"ours.{suffix}")
    options = ("--fov", 60, "--neutral", "5,0,0", "--raw")
    call("estimate", clip, "=a\r.png", *options, "-o", f"command.{suffix}")
    assert Path(f"ours.{suffix}").read_bytes() == Path(f"command.{suffix}").read_bytes()
    assert len(os.listdir()) == 3
    loaded = Recording.load(f"ours.{suffix}")
    assert cells(loaded) == cells(recording)
    assert (len(loaded), loaded.sources) == (11, [str(clip), "=a\r.png"])
    made = loaded.provenance
    assert (made.version, made.model, made.size) == (headwise.__version__, "default", (320, 240))
    assert (made.fov, made.neutral, made.smoothing) == (60, (5, 0, 0), "zero-lag")
    assert loaded["=a\r.png"].provenance.size == PORTRAIT.shape[1::-1]


@pytest.mark.parametrize("path", sorted(STORED.glob("tables-*/*")), ids=lambda p: str(p)[-20:])
def test_stored_tables_open_whole(path):
    loaded = Recording.load(path)
    assert loaded.to_pandas().face_visible.all()
    recording = Recording(loaded.table.with_column("face_visible", None))
    if path.suffix == ".csv":
        recording.save("again.csv")
        assert Path("again.csv").read_bytes() == path.read_bytes()
    elif path.suffix == ".jsonl":
        assert cells(recording) == list(map(json.loads, path.read_text().splitlines()))
    else:
        assert cells(recording) == parquet.read_table(path).to_pylist()
    sequence = path.stem == "frames"
    assert recording.sources == (
        ["frames"] if sequence else ["talk.mp4", "=face.png", "nobody.png"]
    )
    video = recording[recording.sources[0]].table
    assert video.frame_times == pytest.approx(np.arange(3) / 10 if sequence else np.arange(10) / 25)
    assert [len(person) for person in video.by_person().values()] == ([3] if sequence else [8, 8])
    version = path.parent.name.removeprefix("tables-")
    assert recording.provenance.version == (None if version == "0.2.0" else version)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", lambda frame, name: frame.to_csv(name)),
        ("a.csv", lambda frame, name: frame.to_csv(name, sep=";", decimal=",", na_rep="NA")),
        ("a.csv", lambda f, name: f.to_csv(name, encoding="utf-8-sig", lineterminator="\r\n")),
        ("a.csv", lambda frame, name: frame.sort_values("yaw").iloc[:, ::-1].to_csv(name)),
        ("a.jsonl", lambda frame, name: frame.to_json(name, orient="records", lines=True)),
        ("a.parquet", lambda frame, name: frame.sort_values("roll").to_parquet(name)),
    ],
)
def test_tables_saved_again_load_the_same(name, save):
    save(pandas.read_csv(SAMPLE), name)

    def in_order(path):
        recording = Recording.load(path)
        parts = (cells(recording[source]) for source in sorted(recording.sources))
        return [sorted(part, key=lambda row: (row["frame"], row["track_id"])) for part in parts]

    assert in_order(name) == in_order(SAMPLE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda text: text.replace("raw_roll", "made_with").replace("-2.952", "fov=x"),
            "line 2: made",
        ),
        (lambda text: text[:600], "line 5: has .* cells"),
        (lambda text: "My study\n" + text, "header.*lacks source"),
        (lambda text: text.replace("-15.634", "-15634"), "line 2: yaw cannot be -15634"),
        (lambda text: text.replace("-15.634", "15 Jan"), "line 2: yaw '15 Jan' is not a number"),
        (lambda text: text.replace("-15.634", ""), "line 2: has only some"),
        (lambda text: text.replace("talk.mp4,3", '"talk.mp4,3', 1), "line .*: unexpected end"),
        (lambda text: text.replace("talk", "t\udce4lk"), "CSV UTF-8"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(change, message):
    Path("a.csv").write_text(change(SAMPLE.read_text()), errors="surrogateescape")
    with pytest.raises(InputError, match=f"^a.csv: .*{message}"):
        Recording.load("a.csv")


@given(st.text(min_size=1), st.tuples(*[st.integers(-180, 180)] * 3))
def test_provenance_is_one_plain_cell(model, neutral):
    made = Provenance(model=model, neutral=neutral, fov=62.5)
    assert not set(str(made)) & set(',;"\r\n\t ')
    assert Provenance.parse(f"{made}&from_a_later_version=1") == made


def test_pandas_gets_integer_ids(monkeypatch):
    recording = Recording.load(SAMPLE)
    frame = recording.to_pandas()
    assert (len(frame), frame.track_id.dtype, frame.track_id.isna().sum()) == (17, "Int64", 1)
    assert len(recording.to_pandas(empty_frames=True)) == len(rows(SAMPLE.read_text()))
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pip install '.\[pandas\]'"):
        recording.to_pandas()


@pytest.mark.parametrize("options", [{}, {"fov": 70}])
def test_a_table_tells_how_the_picture_shows_a_head_whatever_its_axes(clip, options):
    options |= {"smoothing": "none"}
    plain = headwise.track(clip, **options).table.heads
    headwise.track(clip, camera_tilt=(9, 20, 3), neutral=(30, 5, 0), **options).save("a.csv")
    (person,) = Recording.load("a.csv").table.by_person().values()
    apart = rotations.geodesic_deg(person.line_of_sight_rotations, plain.line_of_sight_rotations)
    assert apart.max() < 0.05
    off_axis = rotations.geodesic_deg(plain.line_of_sight_rotations, plain.rotations)
    assert off_axis == pytest.approx(17 if "fov" in options else 0, abs=2)


def test_a_loaded_table_gives_gestures_and_a_report():
    times = np.arange(150) / 30
    pitch = 8 * np.sin(2 * np.pi * 2 * times) * ((times > 2) & (times < 3.5))
    made_up([(0, value, 0) for value in pitch], "gone.mp4").save("a.csv")
    recording = Recording.load("a.csv")
    (nod,) = recording.gestures()
    assert (nod.gesture, nod.start_s) == ("nod", pytest.approx(2, abs=0.2))
    recording.report("r.html")
    assert "gone.mp4" in Path("r.html").read_text()


def test_blank_lines_and_a_typeset_minus_change_nothing():
    text = SAMPLE.read_text().replace(",-", ",\N{MINUS SIGN}").replace("\n", "\n  \n,,\n")
    Path("a.csv").write_text(text, encoding="utf-8")
    assert cells(Recording.load("a.csv")) == cells(Recording.load(SAMPLE))


def test_a_source_that_a_table_holds_twice_is_two():
    header, *lines = SAMPLE.read_text().splitlines(keepends=True)
    Path("a.csv").write_text("".join([header, *lines[:18], *lines[:18]]))
    assert Recording.load("a.csv").sources == ["talk.mp4", "talk.mp4 (2)"]


def test_track_raises_for_a_damaged_video_unless_asked_to_go_on(clip):
    shutil.copy(clip, "cut.mp4")
    os.truncate("cut.mp4", clip.stat().st_size - 1500)
    with pytest.raises(InputError, match=r"cut\.mp4"):
        headwise.track("cut.mp4")
    errors = []
    recording = headwise.track("cut.mp4", on_error=errors.append)
    assert (len(recording) > 0, recording.problems) == (True, [str(errors[0])])


def test_a_long_table_is_compact():
    columns = Layout().columns
    made = (
        ["a.mp4", n, n / 30, 0, *(n + 0.5 for _ in range(16)), "camera", True, None]
        for n in range(20_000)
    )
    tracemalloc.start()
    table = PoseTable.from_rows(columns, made)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / len(table) < 2 * 8 * len(columns)
