"""`headwise live`."""

import socket
import webbrowser
from contextlib import suppress
from typing import Annotated

from typer import Option

from headwise.cli import options
from headwise.cli.console import say
from headwise.errors import UsageError, describe, import_extra


def live(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8642,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    model: options.Model = "default",
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    min_face: options.MinFace = None,
    smoothing_strength: options.SmoothingStrength = 1.0,
    camera_tilt: options.CameraTilt = None,
    opentrack: options.Opentrack = None,
) -> None:
    """Track heads on a local page, from the webcam or a dropped file."""
    uvicorn, _, _ = (import_extra(name, "live") for name in ("uvicorn", "starlette", "websockets"))
    from headwise.io.opentrack import OpentrackSender
    from headwise.live.server import MAX_MESSAGE_BYTES, make_app
    from headwise.live.session import Service

    rig, alignment = options.make_rig(camera, fov), options.make_alignment(camera_tilt, None)
    service = Service(
        model,
        rig,
        min_face,
        alignment,
        OpentrackSender(opentrack) if opentrack else None,
        smoothing_strength,
    )
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"port {port}: {describe(error)}; choose another with --port") from error
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    say(f"Open {url} (Ctrl-C stops the server)")
    if browser:
        webbrowser.open(url)
    config = uvicorn.Config(
        make_app(service),
        log_level="warning",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
