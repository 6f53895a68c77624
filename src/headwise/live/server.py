"""The ASGI application: the page's files, and WebSockets for frames and for a video's times."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import Response
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from headwise.errors import HeadwiseError
from headwise.live.session import Service, Session
from headwise.live.timing import frame_times
from headwise.reports.page import STATIC

MAX_MESSAGE_BYTES = 8_000_000
_MOST_WAITING = 32
_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; frame-ancestors 'none'"
)
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


class _Page(StaticFiles):
    def file_response(self, full_path: Any, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(full_path, *args, **kwargs)
        response.headers.update({"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"})
        # Python asks the system, and Windows may call a script plain text, which is then not run.
        response.headers["Content-Type"] = _MEDIA_TYPES.get(Path(full_path).suffix, "text/plain")
        return response


def _own_page_only(path: str, talk: Callable[[WebSocket], Awaitable[None]]) -> WebSocketRoute:
    async def endpoint(socket: WebSocket) -> None:
        # Browsers let any site open a WebSocket to this machine; only the origin tells them apart.
        if socket.headers.get("origin") != f"http://{socket.headers['host']}":
            await socket.close(1008)
            return
        await socket.accept()
        with suppress(WebSocketDisconnect):
            await talk(socket)

    return WebSocketRoute(path, endpoint)


def make_app(service: Service) -> Starlette:
    return Starlette(
        routes=[
            _own_page_only("/stream", lambda socket: _converse(socket, Session(service))),
            _own_page_only("/times", _tell_times),
            Mount("/shared", _Page(directory=STATIC)),
            Mount("/", _Page(directory=Path(__file__).parent / "static", html=True)),
        ],
        # Another name that resolves to this machine would make that site's pages same-origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
    )


async def _tell_times(socket: WebSocket) -> None:
    loop = asyncio.get_running_loop()

    async def ask(start: int, end: int) -> bytes:
        with suppress(WebSocketDisconnect, RuntimeError):  # to the reader, the file ends here
            await socket.send_json({"range": [start, end]})
            return await socket.receive_bytes()
        return b""

    def fetch(start: int, end: int) -> bytes:
        return asyncio.run_coroutine_threadsafe(ask(start, end), loop).result()

    reply = await run_in_threadpool(frame_times, await socket.receive_json(), fetch)
    if socket.client_state == socket.application_state == WebSocketState.CONNECTED:
        await socket.send_json(reply)


async def _converse(socket: WebSocket, session: Session) -> None:
    waiting: deque[str | bytes] = deque(maxlen=_MOST_WAITING)
    arrived = asyncio.Event()

    async def listen() -> None:
        while (message := await socket.receive())["type"] != "websocket.disconnect":
            if message.get("bytes") is None:
                waiting.append(message["text"])
            else:  # a newer frame makes any that still waits stale
                for stale in [item for item in waiting if isinstance(item, bytes)]:
                    waiting.remove(stale)
                waiting.append(message["bytes"])
            arrived.set()

    async def answer() -> None:
        await socket.send_json(session.greeting())
        while await arrived.wait():
            arrived.clear()
            while waiting:
                await socket.send_json(await run_in_threadpool(_reply, session, waiting.popleft()))

    tasks = [asyncio.create_task(part()) for part in (listen, answer)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()


def _reply(session: Session, message: str | bytes) -> dict[str, Any]:
    try:
        reply = session.command(message) if isinstance(message, str) else session.frame(message)
    except HeadwiseError as error:
        reply = {"error": str(error)}
    return reply | {"frame": isinstance(message, bytes)}
