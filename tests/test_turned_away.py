"""Rows whose pose was read from the side or back of the head."""

import json
import re
import socket
import struct
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from acted import Actor, event_f1, frames, hidden, recorded, turns
from browsers import chromium, watched_page
from pyarrow import parquet
from support import rows, scene, write_video

from headwise import Alignment, AttentionMonitor, GestureDetector, InputError, Recording, draw
from headwise.io.opentrack import OpentrackSender
from headwise.poses.openface import video_rows
from headwise.reports.footage import crop_faces

TIMES = np.arange(0, 30, 1 / 15)
LEFT, RIGHT = (-400, 0, 1500), (400, 0, 1500)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def faceless(shown, when=lambda time_s, head: abs(head.yaw) > 95):
    def rough(head):
        return replace(head, face_visible=False, sigma_deg=15)

    return [(t, [rough(h) if when(t, h) else h for h in heads]) for t, heads in shown]


def back_turned(start, end, times=TIMES):
    """The yaw wavers across 180 degrees."""
    angles = turns(times, (10, 0), (start, end, 180, 0))
    angles[:, 0] += 12 * np.sin(3 * times) * (angles[:, 0] > 170)
    return angles


def live(watcher, shown):
    found = [one for time_s, heads in shown for one in watcher.update(heads, time_s)]
    return [one for one in found + watcher.finish() if one.end_s]


@pytest.fixture
def three_frames():
    angles = np.array([(10, 0, 0), (170, 0, 0), (np.nan,) * 3])
    return recorded(faceless(frames(TIMES[:3], [Actor(angles)])))


def test_each_format_has_its_own_boolean(three_frames):
    for suffix in ("csv", "jsonl", "parquet"):
        three_frames.save(f"a.{suffix}")
        assert list(Recording.load(f"a.{suffix}").table.rows()) == list(three_frames.table.rows())
    assert [row["face_visible"] for row in rows(Path("a.csv").read_text())] == ["true", "false", ""]
    assert pandas.read_csv("a.csv", nrows=2).face_visible.dtype == bool
    lines = map(json.loads, Path("a.jsonl").read_text().splitlines())
    column = parquet.read_table("a.parquet")["face_visible"]
    for cells in ([line["face_visible"] for line in lines], column.to_pylist()):
        assert repr(cells) == "[True, False, None]"
    assert three_frames.to_pandas().face_visible.dtype == bool
    whole = three_frames.to_pandas(empty_frames=True).face_visible
    assert (whole.dtype, whole.isna().tolist()) == ("boolean", [False, False, True])


@pytest.mark.parametrize(
    "words", ["True False", "TRUE FALSE", "1 0", "1.0 0.0", "WAHR FALSCH", "NA false"]
)
def test_other_spellings_are_read(three_frames, words):
    three_frames.save("a.csv")
    yes, no = words.split()
    Path("a.csv").write_text(Path("a.csv").read_text().replace("true", yes).replace("false", no))
    assert Recording.load("a.csv").table["face_visible"].tolist() == [True, False, False]


@pytest.mark.parametrize("kind", [object, float, "boolean"])
def test_pandas_may_save_the_column_as_any_type(three_frames, kind):
    frame = three_frames.to_pandas(empty_frames=True)
    frame["face_visible"] = pandas.Series([True, False, None]).astype(kind)
    frame["made_with"] = np.nan
    frame.to_parquet("a.parquet")
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_csv("a.csv", sep=";", decimal=",")
    for name in ("a.parquet", "a.jsonl", "a.csv"):
        assert Recording.load(name).table["face_visible"].tolist() == [True, False, False]


def test_any_other_word_is_refused(three_frames):
    three_frames.save("a.csv")
    Path("a.csv").write_text(Path("a.csv").read_text().replace("false", "half"))
    with pytest.raises(InputError, match="line 3: face_visible 'half' is not true or false"):
        Recording.load("a.csv")


def test_a_hidden_face_makes_no_gesture():
    angles = turns(TIMES, (0, 0))
    for start in (3, 15):
        angles[:, 1] += 7 * np.sin(4 * np.pi * (TIMES - start)) * (abs(TIMES - start - 0.75) < 0.75)
    shown = faceless(frames(TIMES, [Actor(angles)]), lambda time_s, _: time_s >= 10)
    for found in (recorded(shown).gestures(), live(GestureDetector(), shown)):
        assert [round(gesture.start_s) for gesture in found] == [3]
    assert recorded(shown).summary()[0].nods_per_min == pytest.approx(6, rel=0.02)


def test_a_back_is_seen_and_away_and_measures_nothing_else():
    shown = faceless(frames(TIMES, [Actor(back_turned(6, 27))]), lambda t, _: 5.7 < t < 27.3)
    (row,) = recorded(shown).summary()
    assert (row.seen_s, row.yaw, row.yaw_sd) == pytest.approx((30, 10, 0), abs=0.01)
    assert (row.speed_deg_s, row.away_share) == pytest.approx((0, 0.7), abs=0.02)
    for events in (recorded(shown).attention(), live(AttentionMonitor(), shown)):
        assert event_f1([(0, "away", None, 6, 27)], events) == 1


def test_a_back_never_becomes_the_usual_direction_live():
    times = np.arange(0, 90, 0.2)
    shown = faceless(frames(times, [Actor(back_turned(2, 85, times))]))
    assert event_f1([(0, "away", None, 2, 85)], live(AttentionMonitor(), shown)) == 1


def test_a_zone_may_lie_behind():
    recording = recorded(faceless(frames(TIMES, [Actor(back_turned(6, 12))])))
    events = recording.attention(away_after=20, zones={"board": {"yaw": (140, 220)}})
    assert event_f1([(0, "zone", "board", 6, 12)], events) == 1


def test_turning_past_someone_is_no_look_and_a_rough_profile_ends_none():
    left = turns(TIMES, (0, 0), (2, 8, -180, 0), (12, 16, -80, 0))
    left[(TIMES > 13) & (TIMES < 15), 1] = -30
    shown = frames(TIMES, [Actor(left, LEFT), Actor(turns(TIMES, (0, 0)), RIGHT)])
    shown = faceless(shown, lambda _, head: abs(head.yaw) > 95 or head.pitch < -20)
    for events in (recorded(shown).attention(), live(AttentionMonitor(), shown)):
        looks = [event for event in events if event.event == "looks_at"]
        assert event_f1([(0, "looks_at", 1, 12, 16)], looks) == 1


def test_someone_whose_face_is_never_seen():
    angles = back_turned(-1, 99)
    shown = faceless(frames(TIMES, [Actor(angles, LEFT), Actor(angles - (180, 0, 0), RIGHT)]))
    recording = recorded(shown)
    (back, _), (pair,) = recording.summary(), recording.pairs()
    assert (back.yaw, back.yaw_sd, back.speed_deg_s, back.nods_per_min) == (None,) * 4
    assert (back.away_share, pair.together_s) == pytest.approx((1, 30))
    assert pair.synchrony is None
    assert event_f1([(0, "away", None, 0, 30)], live(AttentionMonitor(), shown)) == 1
    recording.report("r.html")
    assert "<dt>Usual pose</dt><dd>unknown" in Path("r.html").read_text()


def test_a_reports_face_is_never_the_back_of_a_head():
    angles = np.array([(0, 0, 0), (60, 0, 0), (0, 0, 0)])
    shown = faceless(frames(np.arange(3) / 25, [Actor(angles)]), lambda _, head: head.yaw < 30)
    write_video("a.mp4", [scene(size=(640, 480), background=grey) for grey in (50, 120, 200)])
    assert crop_faces(Path("a.mp4"), recorded(shown).table)[0].mean() == pytest.approx(120, abs=5)


def test_openface_has_no_success_without_a_face(three_frames):
    assert [row[4] for row in video_rows(three_frames.table)] == [1, 0, 0]


def test_opentrack_holds_still_and_stays_with_the_person():
    user = Actor(np.array([(10, 0, 0), (170, 0, 0), (20, 0, 0)]))
    other = Actor(hidden(turns(TIMES[:3], (-40, 0)), TIMES[:3], 0, 0.01), (300, 0, 700))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        with closing(OpentrackSender(f"127.0.0.1:{listener.getsockname()[1]}")) as sender:
            for _, heads in faceless(frames(TIMES[:3], [user, other])):
                sender.send(heads, lambda _: Alignment())
        yaws = [struct.unpack("<6d", listener.recv(48))[3] for _ in range(2)]
    assert yaws == pytest.approx([10, 20])


@pytest.mark.parametrize("yaw", [120, 180, -180])
def test_a_back_is_drawn_about_its_box(yaw):
    ((_, (head,)),) = faceless(frames(TIMES[:1], [Actor(np.array([(yaw, 0, 0)]))]))
    down, across = np.nonzero(draw(np.zeros((480, 640, 3), np.uint8), [head]).any(axis=2))
    assert np.hypot(across - 320, down - 240).max() < 2 * head.box[3]


def test_the_plot_draws_no_line_across_the_wrap(tmp_path):
    times = np.arange(0, 120, 1 / 15)
    recorded(faceless(frames(times, [Actor(back_turned(-1, 999, times))]))).report("r.html")
    with chromium() as browser, watched_page(browser, "file:") as page:
        page.goto((tmp_path / "r.html").as_uri())
        line, tint = (page.get_attribute(f".lane .{k}.yaw", "d") for k in ("curve", "spread"))
    for strokes in (line, tint):
        parts = [re.findall(r"[ V]([\d.]+)", part) for part in strokes.split("M")[1:]]
        heights = [np.array(part, float) for part in parts]
        assert max(map(np.ptp, heights)) < 5
        assert min(abs(np.concatenate(heights) - 49)) > 35  # of 42, from zero
