"""Chromium through Playwright, and Firefox, which Playwright cannot drive, through BiDi."""

import base64
import itertools
import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


def _installed(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


@contextmanager
def chromium(*flags):
    api = pytest.importorskip("playwright.sync_api")
    path = _installed("chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *flags])


@contextmanager
def watched_page(browser, allowed):
    """Any script error fails the test, as does a request for an address that is not `allowed`."""
    problems = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", problems.append)
        own = (allowed, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        yield page
    assert problems == []


def check_layouts(page, folder):
    """It fits a phone, is dark on request, and prints on white. Screenshots go in `folder`."""
    paper = "getComputedStyle(document.body).backgroundColor"
    page.screenshot(path=folder / "wide.png", full_page=True)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.screenshot(path=folder / "narrow.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(paper) == "rgb(20, 24, 31)"
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    page.emulate_media(media="null")


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.getTree")["contexts"][0]["context"]

    def _call(self, method, **parameters):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv(180))).get("id") != number:
            if reply["params"].get("level") == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._tab}
        reply = self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", (reply, self.errors)
        return reply["result"]

    def wait_for(self, condition):
        self.evaluate(
            "new Promise((resolve, reject) => { setTimeout(reject, 90000);"
            f"setInterval(() => ({condition}) && resolve(), 200); }})"
        )

    def choose_file(self, selector, path):
        element = {"sharedId": self.evaluate(f"document.querySelector('{selector}')")["sharedId"]}
        self._call("input.setFiles", context=self._tab, element=element, files=[str(path)])

    def screenshot(self, path):
        picture = self._call("browsingContext.captureScreenshot", context=self._tab)
        path.write_bytes(base64.b64decode(picture["data"]))


@contextmanager
def firefox(profile):
    profile.mkdir()
    settings = (f'user_pref("{key}", {json.dumps(on)});' for key, on in _FIREFOX_OFFLINE.items())
    (profile / "user.js").write_text("\n".join(settings))
    command = [_installed("firefox-esr"), "--headless", "--remote-debugging-port", "0"]
    with subprocess.Popen(
        [*command, "--profile", profile, "about:blank"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            options = {"proxy": None, "max_size": None, "open_timeout": 120, "ping_interval": None}
            with connect(f"{address}/session", **options) as socket:
                yield (browser := Firefox(socket))
            assert browser.errors == []
        finally:
            process.terminate()
