"""The commands `gestures`, `attention` and `summary`, their exports, and batch's tables."""

import os
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import pympi
import pytest
from acted import Actor, frames, recorded, turns
from commands import call
from PIL import Image
from support import PORTRAIT, rows, scene, write_video

import headwise

TIMES = np.arange(0, 12, 1 / 15)
ZONES = '"=<a> & ö" = { yaw = [-90, -30] }\n1 = { yaw = [-90, -40] }\n'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zones.toml").write_text(ZONES, "utf-8")


@pytest.fixture(scope="module")
def talk():
    left, right = turns(TIMES, (0, 0), (4, 7, -70, 0)), turns(TIMES, (0, 0), (5, 8, 70, 0))
    left[:, 1] += 8 * np.sin(4 * np.pi * TIMES) * (abs(TIMES - 1.75) < 0.75)
    return frames(TIMES, [Actor(left, (-400, 0, 1500)), Actor(right, (400, 0, 1500))])


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    rolls = [14 * np.sin(2 * np.pi * n / 20) * (10 < n < 50) for n in range(60)]
    pictures = [scene((80, 60, 70, roll), size=(160, 120)) for roll in rolls]
    return write_video(tmp_path_factory.mktemp("video") / "tilt.mp4", pictures)


def test_tables_of_several_sources_without_their_videos(talk):
    recorded(talk, "a.mp4").save("a.csv")
    recorded(talk, "b.mp4").save("b.parquet")
    found = rows(call("gestures", "a.csv", "b.parquet").stdout)
    assert [(r["source"], r["gesture"], r["count"]) for r in found] == [
        ("a.mp4", "nod", "3"),
        ("b.mp4", "nod", "3"),
    ]
    assert rows(call("gestures", "a.csv", "--min-confidence", 1).stdout) == []
    text = call("attention", "a.csv", "--away-after", 4).stdout
    assert text.startswith("source,track_id,event,target,start_s,end_s\n")
    assert [(r["track_id"], r["event"], r["target"]) for r in rows(text)] == [
        *(("0", "looks_at", "1"), ("0", "mutual", "1")),
        *(("1", "looks_at", "0"), ("1", "mutual", "0")),
    ]
    call("summary", "a.csv", "b.parquet", "-o", "people.parquet", "--pairs", "pairs.csv")
    people, pairs = pandas.read_parquet("people.parquet"), pandas.read_csv("pairs.csv")
    assert people.away_share.tolist() == pytest.approx([0.25] * 4, abs=0.02)
    assert pairs.mutual_s.tolist() == pytest.approx([2, 2], abs=0.2)
    assert [*people, "name"] == list(pandas.DataFrame(headwise.Recording.load("a.csv").summary()))


@pytest.mark.parametrize("command", ["gestures", "attention", "summary"])
def test_a_video_and_its_table_give_the_same(video, command):
    options = ("--neutral", "60,0,0") * (command != "gestures")
    call("estimate", video, "-o", "poses.csv")
    direct = call(command, video, *options).stdout
    assert len(rows(direct)) == 1
    assert call(command, "poses.csv", *options).stdout == direct


def test_a_stream_tells_an_event_when_it_counts_and_again_when_it_ends(video, monkeypatch):
    from headwise.io.clips import Reader

    opened = Reader.video

    def as_live(reader, path):
        clip = opened(reader, path)
        clip.live = True
        return clip

    monkeypatch.setattr(Reader, "video", as_live)
    options = ("attention", video, "--neutral", "60,0,0")
    assert [(r["event"], r["end_s"]) for r in rows(call(*options).stdout)] == [
        ("away", ""),
        ("away", "2.4"),
    ]
    call(*options, "-o", "events.csv")
    assert len(rows(Path("events.csv").read_text())) == 1
    assert [r["gesture"] for r in rows(call("gestures", video).stdout)] == ["tilt"]


@pytest.mark.parametrize("command", ["gestures", "attention", "summary"])
def test_bad_input_is_named_and_costs_nothing(talk, command):
    recorded(talk).save("poses.csv")
    poses = Path("poses.csv").read_bytes()
    Path("notes.csv").write_text("a,b\n1,2\n")
    Path("earlier.csv").write_text("kept")
    Image.fromarray(PORTRAIT).save("still.png")
    assert "notes.csv: is not a table" in call(command, "notes.csv", status=1).stderr
    assert "gone.mp4" in call(command, "gone.mp4", "gone.csv", "-o", "earlier.csv", status=1).stderr
    assert rows(call(command, "notes.csv", "poses.csv", status=1).stdout)
    for wrong in (("poses.csv", "-o", "poses.csv"), (".", "-o", "poses.csv")):
        assert "is an input" in call(command, *wrong, status=2).stderr
    assert "already made" in call(command, "poses.csv", "--fov", 60, status=2).stderr
    assert "--fps" in call(command, "still.png", status=2).stderr
    assert "ends in" in call(command, "poses.csv", "-o", "x.txt", status=2).stderr
    assert (Path("poses.csv").read_bytes(), Path("earlier.csv").read_text()) == (poses, "kept")


def test_elan_links_a_video_that_lies_beside_its_file(talk):
    Path("study").mkdir()
    Path("study/b.mp4").touch()
    recorded(talk, "b.mp4").save("results/b.mp4.csv")
    call("attention", "results/b.mp4.csv", "-o", "study/b.eaf")
    (media,) = pympi.Eaf("study/b.eaf").media_descriptors
    assert media["MEDIA_URL"] == f"file://{Path.cwd()}/study/b.mp4"


def test_elan_reads_back(talk):
    recorded(talk, "día 1/a#b.mp4").save("poses.csv")
    options = ("attention", "poses.csv", "--zones", "zones.toml")
    events = rows(call(*options).stdout)
    call(*options, "-o", "out/events.eaf")
    document = pympi.Eaf("out/events.eaf")
    (media,) = document.media_descriptors
    assert media["MEDIA_URL"] == f"file://{Path.cwd()}/día 1/a#b.mp4"
    assert media["RELATIVE_MEDIA_URL"] == "../día 1/a#b.mp4"
    tiers = {name: document.get_annotation_data_for_tier(name) for name in document.tiers}
    assert sum(map(len, tiers.values())) == len(events)
    (away,) = (r for r in events if (r["track_id"], r["event"]) == ("1", "away"))
    times = [round(1000 * float(away[end])) for end in ("start_s", "end_s")]
    assert tiers["person 1 away"] == [(*times, "away")]
    assert tiers["person 1 looks_at"][0][2] == "person 0"
    overlapping = {tiers[name][0][2] for name in ("person 0 zone", "person 0 zone 2")}
    assert overlapping == {"zone =<a> & ö", "zone 1"}
    call("gestures", "poses.csv", "-o", "gestures.eaf")
    assert list(pympi.Eaf("gestures.eaf").tiers) == ["person 0 nod"]
    assert "one video" in call(*options, "poses.csv", "-o", "two.eaf", status=2).stderr


def test_boris_reads_back(talk):
    recorded(talk).save("poses.csv")
    options = ("attention", "poses.csv", "--zones", "zones.toml")
    call(*options, "-o", "events.xlsx")
    sheet = pandas.read_excel("events.xlsx", sheet_name=0, engine="openpyxl")  # as BORIS does
    assert list(sheet) == ["time", "subject", "code", "modifier", "comment"]
    assert sheet.time.is_monotonic_increasing
    states = sheet.groupby(["subject", "code", "modifier"], dropna=False).time.agg(tuple)
    expected = [(float(r["start_s"]), float(r["end_s"])) for r in rows(call(*options).stdout)]
    assert sorted(states) == sorted(expected)
    assert ("person 0", "zone", "zone =<a> & ö") in states
    cells = openpyxl.load_workbook("events.xlsx").active.iter_rows()
    assert "f" not in {cell.data_type for row in cells for cell in row}


def test_a_study_is_answered_once_and_a_folder_of_results_gives_the_same(video):
    for name in ("study/a/1.mp4", "study/2.mp4"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, name)
    Image.fromarray(PORTRAIT).save("study/photo.png")
    batch = ("batch", "study", "-o", "study", "--workers", 1)
    everything = (*batch, "--gestures", "--attention", "--summary", "--openface")
    call(*everything)
    for name in ("gestures", "summary"):
        written = sorted(Path(f"study/{name}.csv").read_text().splitlines())
        assert len(written) == 3
        assert sorted(call(name, "study").stdout.splitlines()) == written
    assert "pose_Rx" in Path("study/a/1.mp4.openface.csv").read_text()
    assert rows(Path("study/attention.csv").read_text()) == []
    assert Path("study/pairs.csv").exists()
    assert "3 done earlier" in call(*everything).stderr
    before = os.stat("study/2.mp4.csv").st_mtime_ns
    Path("zones.toml").write_text("ahead = { yaw = [-45, 45] }")
    call(*everything, "--zones", "zones.toml")
    assert [r["target"] for r in rows(Path("study/attention.csv").read_text())] == ["ahead"] * 2
    assert os.stat("study/2.mp4.csv").st_mtime_ns == before
    call(*batch, "--format", "parquet")
    assert len(rows(call("summary", "study").stdout)) == 2
