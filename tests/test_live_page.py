"""The live page in real browsers, against a server that the tests start."""

import subprocess
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from browsers import check_layouts, chromium, firefox, watched_page
from commands import call
from ffmpeg_tool import PATTERN, ffmpeg, needs_ffmpeg
from PIL import Image
from support import COMMAND, scene, write_video

from headwise import Recording
from headwise.io.video import Video

TILTING = [scene((160, 120, 100, 15 * np.sin(np.pi * n / 20) * (20 < n < 100))) for n in range(170)]
PAIR = scene((90, 120, 90, 10), (230, 120, 80, 0, 1))
KEEP_CAMERA = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wish) => (window.camera = await open(wish));
"""
# A headless tab is never hidden, so this does to the page what hiding does.
HIDING = """
const request = HTMLVideoElement.prototype.requestVideoFrameCallback, held = [];
HTMLVideoElement.prototype.requestVideoFrameCallback = function (action) {
  const again = () => this.requestVideoFrameCallback(action);
  return request.call(this, (...frame) => (document.hidden ? held.push(again) : action(...frame)));
};
window.hide = (value) => {
  Object.defineProperty(document, "hidden", { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
  held.splice(0).forEach((again) => again());
};
"""


@contextmanager
def serving(port=0):
    command = [*COMMAND, "live", "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[1]
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def address():
    with serving() as url:
        yield url


@pytest.fixture(scope="module")
def camera_file(tmp_path_factory):
    """Chromium reads it afresh whenever the camera is opened."""
    path = tmp_path_factory.mktemp("camera") / "camera.y4m"
    return write_video(path, TILTING, codec="wrapped_avframe")


@pytest.fixture(scope="module")
def browser(camera_file):
    fake = ("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream")
    with chromium(*fake, f"--use-file-for-fake-video-capture={camera_file}") as launched:
        yield launched


@pytest.fixture
def blank_page(browser):
    with watched_page(browser, "http://127.0.0.1:") as page:
        page.add_init_script(KEEP_CAMERA + HIDING)
        yield page


@pytest.fixture
def page(blank_page, address):
    blank_page.goto(address)
    says(blank_page, "Ready")
    return blank_page


@pytest.fixture
def download(blank_page, tmp_path):
    def table(number=None):
        if number is not None:
            blank_page.select_option("#tables", index=number)
        with blank_page.expect_download() as saved:
            blank_page.click("#download")
        saved.value.save_as(tmp_path / "table.csv")
        return Recording.load(tmp_path / "table.csv")

    return table


def says(page, text, where="#state"):
    page.locator(where).filter(has_text=text).first.wait_for()


def drop(page, *paths):
    files = page.evaluate_handle(
        "files => { const all = new DataTransfer(); for (const [name, bytes] of files)"
        "all.items.add(new File([new Uint8Array(bytes)], name)); return all; }",
        [(path.name, list(path.read_bytes())) for path in paths],
    )
    page.dispatch_event("#stage", "drop", {"dataTransfer": files})


def await_frames(page, count=3):
    page.evaluate(
        "count => new Promise((resolve) => new MutationObserver(() => --count || resolve())"
        ".observe(document.getElementById('heads'), { childList: true }))",
        count,
    )


def test_a_camera_gives_gestures_and_outlives_a_wrong_file(page, download, tmp_path):
    page.dblclick("#webcam")
    says(page, "Tracking the webcam: 1 head")
    assert page.inner_text("#message") == ""
    page.set_input_files("#file", {"name": "<i>.txt", "mimeType": "text/plain", "buffer": b"hello"})
    says(page, "<i>.txt: this browser cannot", "#message")
    says(page, "Person 0: tilt", "#gestures li")
    page.click("#recentre")
    says(page, "neutral", "#reference")
    assert page.inner_text("#message") == ""
    page.click("#undo")
    says(page, "line of sight", "#reference")
    page.click("#webcam")
    says(page, "The webcam is off")
    assert download().table.times[0] == 0
    check_layouts(page, tmp_path)


def test_a_real_clip_as_the_camera(data, page, camera_file, download):
    with Video(data / "samples/video/one_person.mp4", colour=True) as video:
        clip = [np.asarray(Image.fromarray(p).resize((640, 360))) for t, p in video if 12 < t < 19]
    write_video(camera_file, clip, codec="wrapped_avframe")
    try:
        page.click("#webcam")
        says(page, "1 head")
        page.wait_for_timeout(5000)
        page.click("#webcam")
    finally:
        page.evaluate("camera.getTracks()[0].stop()")
        write_video(camera_file, TILTING, codec="wrapped_avframe")
    heads = download().table.heads
    assert set(heads["track_id"]) == {0}
    assert np.ptp(heads["roll"]) > 15


def test_a_lost_camera_is_told_and_can_be_started_again(page, download):
    page.click("#webcam")
    says(page, "1 head")
    page.evaluate(
        "camera.getTracks().forEach((t) => (t.stop(), t.dispatchEvent(new Event('ended'))))"
    )
    says(page, "The webcam was lost")
    assert len(download())
    page.click("text=Start webcam")
    says(page, "Tracking the webcam: 1 head")
    assert page.inner_text("#message") == ""
    assert page.locator("#tables option").count() == 2


def test_a_hidden_tab_keeps_the_camera_and_pauses_a_file(page, download, tmp_path):
    page.click("#webcam")
    says(page, "1 head")
    page.evaluate("hide(true)")
    await_frames(page, 5)
    page.evaluate("hide(false)")
    page.set_input_files("#file", write_video(tmp_path / "v.webm", TILTING[:90], codec="libvpx"))
    says(page, "Playing v.webm")
    page.evaluate("hide(true)")
    says(page, "Paused while this tab is hidden")
    page.wait_for_timeout(4000)
    says(page, "Paused while this tab is hidden")
    page.evaluate("hide(false)")
    says(page, "Finished v.webm")
    assert download().table.times.max() > 2


def test_the_page_goes_on_when_the_server_is_back(blank_page, download, tmp_path):
    page = blank_page
    with ExitStack() as first:
        page.goto(url := first.enter_context(serving()))
        says(page, "Ready")
        page.select_option("#model", "accurate")
        page.click("#webcam")
        says(page, "1 head")
    says(page, "The server has stopped")
    page.set_input_files("#file", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"hello"})
    says(page, "a.txt", "#message")
    says(page, "The server has stopped")
    with serving(url.split(":")[2].strip("/")):
        says(page, "Tracking the webcam: 1 head")
        page.click("#webcam")
    assert [download(number).provenance.model for number in (0, 1)] == ["accurate"] * 2


def test_a_picture_has_names_and_a_table_for_each_model(page, download, tmp_path):
    Image.fromarray(scene()).save(empty := tmp_path / "empty.png")
    Image.fromarray(PAIR).save(pair := tmp_path / "=<i>.png")
    drop(page, empty, pair)
    says(page, "Showing empty.png: no head in view")
    says(page, "One file is read at a time", "#message")
    drop(page, pair)
    says(page, "2 heads")
    names = page.locator("#heads td:first-child").all_inner_texts()
    assert page.locator("#outlines text").all_text_contents() == names == ["Person 0", "Person 1"]
    page.click("#outlines [data-id='1'] rect")
    says(page, "Person 1", "#heads .chosen")
    page.screenshot(path=tmp_path / "picture.png")
    page.select_option("#model", "svr")
    page.wait_for_selector("#heads td:last-child:empty", state="attached")
    for number, model in ((1, "default"), (2, "svr")):
        table = download(number)
        assert (table.sources, len(table), table.provenance.model) == (["=<i>.png"], 2, model)


def test_a_videos_table_has_its_own_frames_and_times(page, download, tmp_path):
    times = np.cumsum(np.tile((0.005, 0.25, 0.005), 10)).tolist()  # too quick to read them all
    frames = [scene((80 + 5 * n, 120, 90, 0)) for n in range(30)]
    path = write_video(tmp_path / "v.mp4", frames, [1 + time for time in times])
    page.set_input_files("#file", path)
    says(page, "Finished v.mp4")
    call("estimate", path, "-o", tmp_path / "whole.csv")
    live, whole = download().table, Recording.load(tmp_path / "whole.csv").table
    assert live["frame"][0] == 0
    assert 3 < len(live) < 30
    assert live.times == pytest.approx(whole.times[live["frame"]], abs=1e-5)
    assert np.median(abs(live["x"] - whole["x"][live["frame"]])) < 2.5


def test_an_animation_gives_every_frame(page, download, tmp_path):
    first, *rest = map(Image.fromarray, TILTING[30:33])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[50, 120, 50])
    page.set_input_files("#file", tmp_path / "a.gif")
    says(page, "Finished a.gif")
    assert download().table.times == pytest.approx([0, 0.05, 0.17])


@needs_ffmpeg
def test_files_that_cannot_be_played_get_a_message(page, tmp_path):
    whole = write_video(tmp_path / "whole.mp4", TILTING[20:60], movflags="faststart").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    ffmpeg("-f lavfi -i sine=d=1 {}", tmp_path / "sound.mp3")
    ffmpeg(f"-f lavfi -i sine=d=1 {PATTERN} -c:v mpeg4 {{}}", tmp_path / "old_codec.mov")
    for name, why in (
        ("sound.mp3", "this browser cannot show it"),
        ("old_codec.mov", "this browser cannot show it"),
        ("cut.mp4", "is truncated or damaged"),
    ):
        page.set_input_files("#file", tmp_path / name)
        says(page, f"{name}: {why}", "#message")


def test_every_page_works_in_firefox(address, own_data, tmp_path):
    video = write_video(tmp_path / "v.webm", [PAIR] * 10, codec="libvpx")
    call("report", video, "-o", tmp_path / "video.html")
    call("evaluate", own_data, "--every", 18, "--report", tmp_path / "evaluation.html")
    with firefox(tmp_path / "profile") as browser:
        browser.goto(address)
        browser.wait_for("document.getElementById('state').textContent === 'Ready.'")
        browser.choose_file("#file", video)
        browser.wait_for("document.getElementById('state').textContent === 'Finished v.webm.'")
        browser.wait_for("document.querySelectorAll('#outlines text').length === 2")
        browser.goto((tmp_path / "video.html").as_uri())
        browser.wait_for("document.querySelectorAll('.curve.yaw, .heads text').length === 4")
        browser.wait_for("document.querySelector('.play:enabled')")
        browser.screenshot(tmp_path / "video.png")
        browser.goto((tmp_path / "evaluation.html").as_uri())
        browser.wait_for("document.querySelector('figure svg').clientWidth > 300")
