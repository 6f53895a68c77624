"""The ASGI application: the page's files, and one WebSocket for frames."""

import asyncio
from collections import deque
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
from starlette.websockets import WebSocket, WebSocketDisconnect

from headwise.errors import HeadwiseError
from headwise.live.session import Service, Session

MAX_MESSAGE_BYTES = 8_000_000
_MOST_WAITING = 32
_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; frame-ancestors 'none'"
)


class _Page(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update({"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"})
        return response


def make_app(service: Service) -> Starlette:
    async def stream(socket: WebSocket) -> None:
        # Browsers let any site open a WebSocket to this machine; only the origin tells them apart.
        if socket.headers.get("origin") != f"http://{socket.headers['host']}":
            await socket.close(1008)
            return
        await socket.accept()
        with suppress(WebSocketDisconnect):
            await _converse(socket, Session(service))

    return Starlette(
        routes=[
            WebSocketRoute("/stream", stream),
            Mount("/", _Page(directory=Path(__file__).parent / "static", html=True)),
        ],
        # Another name that resolves to this machine would make that site's pages same-origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
    )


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
