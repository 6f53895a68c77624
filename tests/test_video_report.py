import os
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from acted import Actor, hidden, record, turns
from browsers import check_layouts, chromium, watched_page
from commands import call
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import scene, write_video

import headwise
from headwise.io.video import Video
from headwise.poses.table import PoseTable
from headwise.reports.footage import crop_faces
from headwise.reports.page import clock, fixed

NAME = "<b>a #1.mp4"
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A video of two people, whose background tells the frame's number, and its table."""
    folder = tmp_path_factory.mktemp("study")
    faces = (90, 120, 90, 10), (230, 120, 80, 0, 1)
    frames = [scene(*faces[: 1 + (n >= 10)], background=60 + 4 * n) for n in range(40)]
    write_video(folder / NAME, frames)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        call("estimate", NAME, "-o", "poses.csv", "--fov", 60)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with watched_page(browser, "file:") as opened:
        yield opened


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(*arguments, status=0):
    call("report", *arguments, "-o", "r.html", status=status)
    return Path("r.html").read_text()


def crowd(people, seconds, rate=30):
    """Everybody has a noisy pose and box in every frame."""
    frames, rng = np.arange(seconds * rate).repeat(people), np.random.default_rng(0)
    ids, count = np.arange(len(frames)) % people, len(frames)
    columns = {"frame": frames, "time_s": frames / rate, "track_id": ids}
    columns |= {"source": np.full(count, "hall.mp4", object)}
    columns |= {"reference": np.full(count, "line_of_sight", object)}
    for n, name in enumerate(("yaw", "pitch", "roll")):
        drift = 25 / (n + 1) * np.sin(frames / rate / (7 + 40 * n) + ids) ** 3
        columns[name] = drift + rng.normal(0, 1, count)
    for name, middle in zip("xywh", (ids % 20 * 150, ids // 20 * 150, 100, 120), strict=True):
        columns[name] = middle + rng.normal(0, 1, count)
    return headwise.Recording(PoseTable(columns))


@given(st.integers(0, 10**7))
def test_a_time_reads_as_on_a_player(hundredths):
    parts = clock(hundredths / 100, 2).split(":")
    assert sum(float(p) * 60**n for n, p in enumerate(parts[::-1])) == pytest.approx(
        hundredths / 100
    )
    assert len(parts) == 2 + (hundredths >= 360_000)
    assert all(re.fullmatch(r"[0-5]\d(\.\d\d)?", part) for part in parts[1:])


def test_one_frame_is_singular_and_zero_has_no_sign():
    record(np.zeros(1), np.full((1, 3), -0.2)).report("r.html")
    assert "1 person in 1 frame," in Path("r.html").read_text()
    assert fixed(-0.2) == "0"


def test_faces_come_from_the_video_beside_a_table_unless_left_out(study):
    text = written(study / "poses.csv")
    assert text.count('alt="The face of Person 1"') == 2
    assert f"headwise {headwise.__version__}, with the model default" in text
    assert "<dt>Fov</dt><dd>60</dd>" in text
    shared = written(study / "poses.csv", "--no-faces")
    assert "data:image" not in shared
    assert study.name in text
    assert study.name not in shared


def test_each_face_is_that_persons(study):
    faces = crop_faces(study / NAME, headwise.Recording.load(study / "poses.csv").table)
    warmth = [np.mean(face[30:80, 30:80, 2]) for face in faces.values()]
    wanted = scene((90, 120, 90, 10), (230, 120, 80, 0, 1))
    assert warmth == pytest.approx(
        [wanted[90:150, x - 28 : x + 28, 2].mean() for x in (90, 230)], abs=10
    )


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_seeking_gives_the_frames_that_reading_does(name):
    frames = [np.full((32, 32, 3), n, np.uint8) for n in range(0, 250, 5)]
    write_video(name, frames, times=[1 + n * 0.3 + n % 2 * 0.1 for n in range(50)])
    with Video(name, colour=True) as video:
        times, pictures = zip(
            *[frame for n, frame in enumerate(video) if n in (0, 1, 30, 49)], strict=True
        )
    with Video(name) as video:
        assert np.array_equal(list(video.pictures_at([*times, 99])), pictures)


def test_frames_in_a_folder_and_an_animation_have_faces():
    os.mkdir("frames")
    pictures = [Image.fromarray(scene((160, 120, 100, n))) for n in range(3)]
    for number, picture in enumerate(pictures):
        picture.save(f"frames/{number}.png")
    pictures[0].save("a.webp", save_all=True, append_images=pictures[1:], duration=40)
    assert "The face of" in written("frames", "--fps", 25)
    assert "The face of" in written("a.webp")


def test_another_video_gives_no_faces_and_a_missing_input_is_named(study):
    write_video("other.mp4", [scene(size=(160, 160))] * 40)
    text = written(study / "poses.csv", "--video", "other.mp4")
    assert "other.mp4: has another shape" in text
    assert "data:image" not in text
    assert "Incomplete: gone.mp4" in written(study / "poses.csv", "gone.mp4", status=1)


@pytest.mark.parametrize("options", [("-o", "r.csv"), ("-o", "r.html", "--away-deg", "200")])
def test_bad_options_are_refused_before_any_work(options):
    call("report", "never read.mp4", *options, status=2)
    assert os.listdir() == []


def test_a_click_shows_that_frame_with_its_heads(study, page, tmp_path):
    call("people", study / "poses.csv", "--name", f"1={HOSTILE}", "-o", study / "named.csv")
    assert HOSTILE in unescape(written(study / "named.csv"))
    os.rename("r.html", study / "moved.html")
    page.goto((study / "moved.html").as_uri())
    page.wait_for_selector(".play:enabled")
    lane = page.locator(".angles").first
    lane.click(position={"x": 56 + (lane.bounding_box()["width"] - 56) * 30.5 / 40, "y": 40})
    page.wait_for_selector(".moment:has-text('0:01.20, frame 30')")
    page.keyboard.press("ArrowRight")
    page.wait_for_selector(".moment:has-text('frame 31')")
    page.wait_for_function("!document.querySelector('video').seeking")
    assert page.locator(".heads text").all_text_contents() == ["Person 0", HOSTILE]
    row = headwise.Recording.load(study / "poses.csv").to_pandas().query("frame == 31").iloc[0]
    assert float(page.get_attribute(".heads rect", "x")) == pytest.approx(row.x, abs=0.51)
    page.locator(".stage").screenshot(path="stage.png")
    stage = np.asarray(Image.open("stage.png"))
    assert stage[10, stage.shape[1] // 2, 1] == pytest.approx(60 + 4 * 31, abs=2)
    check_layouts(page, tmp_path)


def test_the_user_can_choose_the_video(study, page, tmp_path):
    written(study / "poses.csv", "--no-faces")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector(".status:has-text('Choose it')")
    page.set_input_files(".picker", study / "poses.csv")
    page.wait_for_selector(".status:has-text('poses.csv: this browser cannot play')")
    page.set_input_files(".picker", study / NAME)
    page.click(".play")
    page.wait_for_selector(".moment:has-text('frame 3')")


def test_events_lead_to_their_moment_and_the_view_zooms(page, tmp_path):
    times = np.arange(900) / 15
    away = turns(times, (0, 0), (20, 26, -55, 0))
    away[:, 1] += 8 * np.sin(4 * np.pi * times) * ((times > 40) & (times < 41.5))
    other = hidden(turns(times, (10, 5)), times, 5, 12)
    record(times, Actor(away, (-300, 0, 1200)), Actor(other, (300, 0, 1200))).report("r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector(".lane path.away[d^=M]")
    page.screenshot(path="whole.png", full_page=True)
    page.click(".events tr:has-text('nod') button")
    page.wait_for_selector(".moment:text-matches('^0:(39|40)')")
    page.keyboard.press("0")
    assert page.inner_text(".range") == "0:00 to 1:00"
    page.click(".lane path.away")
    page.wait_for_selector(".moment:text-matches('^0:(19|20).*Person 0: -[345]')")
    for _ in range(4):
        page.keyboard.press("+")
    assert re.fullmatch(r"0:19\.\d to 0:20\.\d", page.inner_text(".range"))


def test_an_hour_of_four_people_is_small(page, tmp_path):
    crowd(4, 3600).report("r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector(".lane:last-child .curve")
    print(f"{os.path.getsize('r.html') / 1e6:.1f} MB")
    assert os.path.getsize("r.html") < 10e6
    assert page.inner_text(".range") == "0:00 to 1:00:00"
    page.screenshot(path="hour.png", full_page=True)


def test_a_crowd_folds_away_and_prints_whole(page, tmp_path):
    crowd(200, 1, rate=10).report("r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector(".lane .curve")
    assert page.evaluate("document.documentElement.scrollHeight") < 3500
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".person:visible").count() == 200
    assert page.locator(".lane .curve.yaw").count() == 200
