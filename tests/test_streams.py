"""Pipes, and servers that these tests run on loopback."""

import os
import shutil
import signal
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from commands import call
from support import COMMAND, rows, scene, write_video

from headwise import InputError
from headwise.io.addresses import without_secrets
from headwise.io.clips import Reader
from headwise.io.freshest import freshest

CLIP = [scene((150 + n, 120, 100, 15)) for n in range(40)]
PASSWORD, SYSTEM_PYTHON = "hunter2", "/usr/bin/python3"


def frames_of(source, **options):
    (clip,) = Reader(**options).clips([str(source)])
    return clip.read()


def piped(tmp_path, path):
    """A named pipe that a thread fills with the file."""

    def feed():
        with suppress(BrokenPipeError):
            (tmp_path / "pipe").write_bytes(path.read_bytes())

    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=feed, daemon=True).start()
    return tmp_path / "pipe"


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.h264", "a.flv", "a.nut", "a.mp4"])
def test_a_named_pipe_gives_what_the_file_does(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, CLIP, **options)
    for ours, own in zip(frames_of(piped(tmp_path, path)), frames_of(path), strict=True):
        assert (ours.index, ours.time_s) == (own.index, own.time_s)
        assert np.array_equal(ours.image, own.image)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_pipe_may_hold_one_picture(tmp_path, name):
    cv2.imwrite(tmp_path / name, CLIP[0])
    (frame,) = frames_of(piped(tmp_path, tmp_path / name))
    assert frame.image.shape == (240, 320)


def test_a_pipe_says_when_it_would_have_to_go_back(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (20, 240, 320, 3), np.uint8)
    with pytest.raises(InputError, match="index at the end"):
        list(frames_of(piped(tmp_path, write_video(tmp_path / "a.mp4", noise))))


def test_standard_input_gives_rows_before_it_ends(tmp_path):
    content = write_video(tmp_path / "a.mkv", CLIP, codec="mjpeg", pix_fmt="yuvj420p").read_bytes()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "estimate", "-"], **pipes) as process:
        process.stdin.write(content[: len(content) * 3 // 4])
        process.stdin.flush()
        early = b"".join(process.stdout.readline() for _ in range(10))
        process.stdin.write(content[len(content) * 3 // 4 :])
        process.stdin.close()
        table = rows((early + process.stdout.read()).decode())
    assert process.returncode == 0
    assert [(row["frame"], row["track_id"]) for row in table] == [(str(n), "0") for n in range(40)]


def test_ctrl_c_ends_a_silent_pipe(tmp_path):
    content = write_video(tmp_path / "a.ts", CLIP).read_bytes()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "estimate", "-"], **pipes) as process:
        process.stdin.write(content)
        process.stdin.flush()
        assert all(process.stdout.readline() for _ in range(35))
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


class Handler(SimpleHTTPRequestHandler):
    """Files, and at /camera a Motion JPEG camera that hangs up after five frames."""

    def do_GET(self):
        self.server.requests.append(self.path)
        if not self.path.startswith("/camera"):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        for picture in CLIP[:5]:
            jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            with suppress(OSError):
                self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(0.05)

    def log_message(self, *message):
        pass


@contextmanager
def web_server(folder, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def web(tmp_path):
    with web_server(tmp_path) as server:
        yield server


def test_a_file_on_a_server_loses_no_frame_and_ends(tmp_path, web):
    write_video(tmp_path / "a.ts", CLIP)
    frames = frames_of(f"http://{web.host}/a.ts")
    first = next(frames)
    time.sleep(0.3)
    assert [frame.index for frame in (first, *frames)] == list(range(40))


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_https_trusts_only_the_systems_roots(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mkv", CLIP[:3])
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with web_server(tmp_path, context) as web:
        with pytest.raises(InputError, match="cannot be read"):
            next(frames_of(f"https://{web.host}/a.mkv"))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert len(list(frames_of(f"https://{web.host}/a.mkv"))) == 3


def test_a_password_reaches_no_table_page_or_message(tmp_path, web):
    write_video(tmp_path / "a.mkv", CLIP[:5])
    host, out = f"admin:{PASSWORD}@{web.host}", tmp_path / "out"
    sources = f"http://{host}/a.mkv?pwd={PASSWORD}", f"http://{host}/{'a' * 300}", f"ftp://{host}/a"
    result = call("estimate", *sources, "--report", out, "--annotate", out, status=1)
    assert f"http://{web.host}/a.mkv?pwd=***,0," in result.stdout
    assert len(result.stderr.splitlines()) == 2
    written = [os.fsencode(path) + path.read_bytes() for path in out.iterdir()]
    assert len(written) == 2
    assert PASSWORD.encode() not in b"".join(written) + (result.stdout + result.stderr).encode()


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:s3/c#r@t@cam:554/1", "rtsp://cam:554/1"),
        ("RTSP://admin:s3?x@cam/1", "RTSP://cam/1"),
        ("http://cam/v.cgi?user=a&pwd=s3@x&rate=5", "http://cam/v.cgi?user=a&pwd=***&rate=5"),
        ("https://cam/v?access_token=s3", "https://cam/v?access_token=***"),
        ("rtsp://cam/user=a_password=s3_channel=1", "rtsp://cam/user=a_password=***"),
        ("day@home/pass=1.mp4", "day@home/pass=1.mp4"),
    ],
)
def test_secrets(address, shown):
    assert without_secrets(address) == shown


@pytest.mark.parametrize("through", ["file", "pipe", "server"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
)
def test_a_playlist_opens_nothing(tmp_path, web, playlist, through):
    write_video(tmp_path / "other.ts", CLIP[:3])
    source = tmp_path / "list.mp4"
    source.write_text(playlist.format(f"http://{web.host}/other.ts"))
    if through != "file":
        source = piped(tmp_path, source) if through == "pipe" else f"http://{web.host}/list.mp4"
    with pytest.raises(InputError):
        next(frames_of(source))
    assert "/other.ts" not in web.requests


def test_a_motion_jpeg_camera_is_called_again(web):
    news = []
    with closing(frames_of(f"http://{web.host}/camera", notify=news.append)) as frames:
        seen = list(islice(frames, 8))
    assert "reconnecting" in news[0]
    assert "is back" in news[1]
    assert np.diff([frame.time_s for frame in seen]).min() > 0
    assert np.diff([frame.index for frame in seen]).max() > 1


def test_a_slow_reader_gets_fresh_items_and_then_the_error():
    done = threading.Event()

    def produce(stop):
        yield from range(100)
        done.set()
        raise InputError("unplugged")

    items = freshest(produce)
    first = next(items)
    done.wait()
    time.sleep(0.25)
    assert first < next(items) == 99
    with pytest.raises(InputError, match="unplugged"):
        next(items)


@pytest.fixture
def camera(tmp_path):
    check = [SYSTEM_PYTHON, "-c", "import gi; gi.require_version('GstRtspServer', '1.0')"]
    if not os.path.exists(SYSTEM_PYTHON) or subprocess.run(check, capture_output=True).returncode:
        pytest.skip("GStreamer's RTSP server is not installed")
    cv2.imwrite(tmp_path / "face.jpg", CLIP[0][..., ::-1])

    @contextmanager
    def serving(port=0):
        script = Path(__file__).with_name("serve_rtsp.py")
        command = [SYSTEM_PYTHON, script, tmp_path / "face.jpg", str(port), PASSWORD]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                yield int(server.stdout.readline())
            finally:
                server.kill()

    return serving


def test_an_rtsp_camera_drops_stale_frames_and_needs_its_password(camera):
    with camera() as port:
        with closing(frames_of(f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/camera")) as frames:
            first = next(frames)
            time.sleep(2)
            assert next(frames).time_s - first.time_s > 1
        with pytest.raises(InputError, match=r"^rtsp://127\S+/camera: .*[Aa]uthoriz"):
            next(frames_of(f"rtsp://admin:wrong@127.0.0.1:{port}/camera"))


def test_an_rtsp_camera_that_restarts_keeps_its_people(camera):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        with camera() as port:
            address = f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/camera"
            process = stack.enter_context(
                subprocess.Popen([*COMMAND, "estimate", address], **pipes)
            )
            stack.callback(process.kill)
            lines = [process.stdout.readline() for _ in range(20)]
        assert any("reconnecting" in line for line in process.stderr)
        time.sleep(3)
        with camera(port):
            assert any("is back" in line for line in process.stderr)
            while True:
                lines.append(process.stdout.readline())
                times = [float(row["time_s"]) for row in rows("".join(lines))]
                if np.diff(times[:-10]).max() > 3:
                    break
            process.send_signal(signal.SIGINT)
            rest, messages = process.communicate()
    assert process.returncode == 0, messages
    assert PASSWORD not in "".join(lines) + rest + messages
    assert {row["track_id"] for row in rows("".join(lines))} == {"0"}
