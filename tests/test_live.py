import http.client
import io
import json
import shutil
import struct
import subprocess

import numpy as np
import psutil
import pytest
from PIL import Image
from support import COMMAND, PORTRAIT, rows, scene, write_video
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from headwise.io.video import Video

TILTING = [
    scene((160, 120, 100, 15 * np.sin(2 * np.pi * n / 25) * (12 < n < 63))) for n in range(110)
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    command = [*COMMAND, "live", "--no-browser", "--port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, cwd=folder) as process:
        address = process.stderr.readline().split("/")[2]
        listening = {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
        yield address
        process.terminate()
        assert "Traceback" not in process.stderr.read()
    assert listening == {"127.0.0.1"}
    assert list(folder.iterdir()) == []


def stream(server, origin="own"):
    return connect(
        f"ws://{server}/stream",
        origin=f"http://{server}" if origin == "own" else origin,
        proxy=None,
    )


def frame(time_s):
    buffer = io.BytesIO()
    Image.fromarray(PORTRAIT).save(buffer, "jpeg")
    return struct.pack("<dd", time_s, 1) + buffer.getvalue()


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:1", "null", None])
def test_other_origins_are_refused(server, origin):
    with pytest.raises(InvalidStatus):
        stream(server, origin)


@pytest.mark.parametrize(("host", "status"), [("localhost", 200), ("other.test", 400)])
def test_other_host_names_are_refused(server, host, status):
    connection = http.client.HTTPConnection(server)
    connection.request("GET", "/", headers={"Host": host})
    assert connection.getresponse().status == status


def test_bad_messages_get_an_answer_and_large_ones_end_the_connection(server):
    with stream(server) as socket:
        socket.recv()
        for message in (
            b"",
            b"x" * 99,
            frame(np.nan),
            "[",
            "7",
            '{"model": "own.headwise"}',
            '{"recentre": 1}',
        ):
            socket.send(message)
            assert "error" in json.loads(socket.recv())
        socket.send(frame(0))
        assert len(json.loads(socket.recv())["heads"]) == 1
        with pytest.raises(ConnectionClosed):
            (socket.send(bytes(9_000_000)), socket.recv())


def test_stale_frames_are_dropped(server):
    messages, answered = [frame(n) for n in range(60)], []
    with stream(server) as socket:
        socket.recv()
        socket.send('{"model": "rvm"}')  # the frames pile up while it loads
        for message in messages:
            socket.send(message)
        while 59 not in answered:
            answered.append(json.loads(socket.recv(60)).get("time_s"))
    assert len(answered) < 40


@pytest.fixture
def open_page(server, tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    problems = []

    def opened(frames):
        camera = write_video(tmp_path / "camera.y4m", frames, codec="wrapped_avframe")
        fake = [
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-video-capture={camera}",
        ]
        page = playwright.chromium.launch(executable_path=chromium, args=fake).new_page(
            viewport={"width": 1240, "height": 800}
        )
        page.on("pageerror", problems.append)
        page.on("request", lambda request: server in request.url or problems.append(request.url))
        page.goto(f"http://{server}/")
        return page

    with api.sync_playwright() as playwright:
        yield opened
    assert problems == []


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return rows(download.value.path().read_text())


def test_the_page_with_a_real_clip_as_its_camera(data, open_page, tmp_path):
    with Video(data / "samples/video/one_person.mp4", colour=True) as video:
        page = open_page(
            [np.asarray(Image.fromarray(p).resize((640, 360))) for t, p in video if 12 < t < 19]
        )
    page.click("#webcam")
    page.wait_for_selector("#heads tr")
    page.wait_for_timeout(5000)
    page.screenshot(path=tmp_path / "live.png")
    page.click("#recentre")
    page.wait_for_selector("#reference:has-text('neutral')")
    table = downloaded(page)
    assert {row["track_id"] for row in table} == {"0"}
    assert np.ptp([float(row["roll"]) for row in table]) > 15


def test_the_page_with_a_camera_a_picture_and_a_video(open_page, tmp_path):
    page = open_page(TILTING)
    page.click("#webcam")
    page.wait_for_selector("#gestures li:has-text('tilt')")
    Image.fromarray(scene((90, 120, 90, 10), (230, 120, 80, 0, 1))).save(tmp_path / "=<i>.png")
    page.set_input_files("#file", tmp_path / "=<i>.png")
    page.wait_for_selector("#heads tr:nth-child(2)")
    assert downloaded(page)[-1]["source"] == "./=<i>.png"
    page.screenshot(path=tmp_path / "picture.png")
    page.select_option("#model", "svr")
    page.wait_for_selector("#heads tr td:last-child:empty", state="attached")
    page.select_option("#model", "default")
    content = list(write_video(tmp_path / "v.webm", TILTING, codec="libvpx").read_bytes())
    dropped = page.evaluate_handle(
        "bytes => { const d = new DataTransfer();"
        "d.items.add(new File([new Uint8Array(bytes)], 'v.webm')); return d; }",
        content,
    )
    page.dispatch_event("#stage", "drop", {"dataTransfer": dropped})
    page.wait_for_selector("#gestures li:has-text('tilt')")
    assert downloaded(page)[-1]["source"] == "v.webm"
    page.set_input_files("#file", {"name": "<i>.txt", "mimeType": "text/plain", "buffer": b"hello"})
    page.wait_for_selector("#message:has-text('<i>.txt: this browser cannot')")
