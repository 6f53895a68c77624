import http.client
import io
import json
import mimetypes
import struct
import subprocess

import numpy as np
import psutil
import pytest
from acted import Actor, frames, turns
from PIL import Image
from support import COMMAND, PORTRAIT, scene
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from headwise import Tracker
from headwise.live.server import _Page
from headwise.live.session import Service, Session
from headwise.reports.page import STATIC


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


def stream(server, origin="own", path="stream"):
    return connect(
        f"ws://{server}/{path}",
        origin=f"http://{server}" if origin == "own" else origin,
        proxy=None,
    )


def frame(time_s, picture=PORTRAIT):
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "jpeg")
    return struct.pack("<ddI", time_s, 1, 0) + buffer.getvalue()


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:1", "null", None])
@pytest.mark.parametrize("path", ["stream", "times"])
def test_other_origins_are_refused(server, origin, path):
    with pytest.raises(InvalidStatus):
        stream(server, origin, path)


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


def test_a_script_is_served_as_one_whatever_the_system_calls_it(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    script, scope = STATIC / "plot.js", {"type": "http", "headers": []}
    response = _Page(directory=STATIC).file_response(script, script.stat(), scope)
    assert response.headers["Content-Type"] == "text/javascript"


@pytest.fixture(scope="module")
def service():
    return Service()


@pytest.mark.parametrize("model", ["accurate", "svr"])
def test_a_model_switch_keeps_ids_and_the_gesture_under_way(service, model):
    session, replies = Session(service), []
    service.load(model).result()
    for n in range(56):
        if n == 25:
            session.command(json.dumps({"model": model}))
        roll = 15 * np.sin(2 * np.pi * (n - 10) / 15) * (10 < n < 40)
        faces = (230, 120, 90, roll), (80, 120, 90, 0, 1)  # a new tracker counts from the left
        replies.append(session.frame(frame(n / 15, scene(*faces[: 1 + (n > 2)]))))
    replies.append(session.command('{"end": true}'))
    assert [(head["id"], head["box"][0] > 140) for head in replies[-2]["heads"]] == [
        (0, True),
        (1, False),
    ]
    assert f"model={model}" in replies[25]["csv"]
    (tilt,) = (event for reply in replies for event in reply["events"])
    assert (tilt["id"], tilt["kind"]) == (0, "tilt")
    assert tilt["start"] < 1.2 < 2.2 < tilt["end"]


def test_one_person_is_followed_recentred_and_put_back(service):
    session, times = Session(service), iter(np.arange(0, 9, 0.1))

    def look(left=90, right=88):
        reply = session.frame(
            frame(next(times), scene((80, 120, left, 15), (230, 120, right, -15)))
        )
        return reply["followed"], [head["reference"] == "neutral" for head in reply["heads"]]

    assert look(95, 80)[0] == 0
    assert [look(95 - 3 * n, 80 + 3 * n)[0] for n in range(1, 6)] == [0] * 5
    session.command('{"follow": 1, "recentre": true}')
    assert look() == (1, [False, True])
    session.command('{"undo": true}')
    assert look() == (1, [False, False])


def test_a_look_away_is_told_when_it_begins_and_ends(service, monkeypatch):
    times = np.arange(120) / 10
    acted = iter(frames(times, [Actor(turns(times, (0, 0), (5, 9, 50, 0)))]))
    session, blank = Session(service), scene(size=(16, 16))
    monkeypatch.setattr(Tracker, "update_frame", lambda *_: next(acted)[1])
    events = [event for t in times for event in session.frame(frame(t, blank))["events"]]
    assert [(e["kind"], round(e["start"]), e["end"] and round(e["end"])) for e in events] == [
        ("away", 5, None),
        ("away", 5, 9),
    ]
