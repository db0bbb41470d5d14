"""Bounds on the work in flight. What is past them is refused at once, so that the rest is answered in time."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from textfs.settings import MAX_REQUEST_BYTES

SMALL_BYTES = 64 * 2**10
MOST_HELD_BYTES = 16 * 2**20
MOST_IN_LINE = 32
UPLOAD_SECONDS = 30

_BUSY = "The server has all the work that it can hold: send this again in a moment."
_RETRY = {"Retry-After": "1"}


class Unread(HTTPException):
    """A refusal of a request whose body is still arriving."""


class Lingering(JSONResponse):
    """It is sent at once, and then the rest of the body is read: closing on unread bytes resets the connection."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with suppress(TimeoutError, asyncio.CancelledError):
            async with asyncio.timeout(UPLOAD_SECONDS):
                while (await receive()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})


class Bodies:
    """Counts what requests hold past their first `SMALL_BYTES`, so that there is always room for a small one."""

    def __init__(self) -> None:
        self._held = 0

    @asynccontextmanager
    async def holding(self, request: Request) -> AsyncIterator[bytes]:
        body, own, is_whole = bytearray(), 0, False
        stated = int(request.headers.get("content-length", 0))
        try:
            _require_size(stated, Unread)
            async with asyncio.timeout(UPLOAD_SECONDS):
                while not is_whole:
                    if (message := await request.receive())["type"] == "http.disconnect":
                        raise ClientDisconnect
                    body += message.get("body", b"")
                    is_whole = not message.get("more_body")
                    refusal = HTTPException if is_whole else Unread
                    _require_size(len(body), refusal)
                    if (more := len(body) - SMALL_BYTES - own) > 0:
                        if self._held + more > MOST_HELD_BYTES:
                            raise refusal(503, _BUSY, _RETRY)
                        self._held, own = self._held + more, own + more
            yield bytes(body)
        except TimeoutError:
            detail = f"The body did not arrive within {UPLOAD_SECONDS} seconds: send it again, or send fewer texts."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        finally:
            self._held -= own
            body.clear()  # a refusal's traceback keeps this frame while it lingers


def _require_size(size: int, refusal: type[HTTPException]) -> None:
    if size > MAX_REQUEST_BYTES:
        raise refusal(413, f"The body is over the limit of {MAX_REQUEST_BYTES >> 20} MB: send fewer texts.")


class Line:
    """One request at a time, in a thread. More threads would only take the interpreter's lock from the event loop."""

    def __init__(self) -> None:
        self._turn, self._length = asyncio.Lock(), 0

    async def run(self, request: Request, work: Callable[[], str]) -> str:
        if self._length >= MOST_IN_LINE:
            raise HTTPException(503, _BUSY, _RETRY)
        self._length += 1
        try:
            async with self._turn:
                if await request.is_disconnected():
                    raise ClientDisconnect
                return await _in_thread(work)
        finally:
            self._length -= 1


def _in_thread(work: Callable[[], str]) -> asyncio.Future[str]:
    """A pool's threads are waited for at exit, so one long batch could keep a stopped server alive."""
    future: Future[str] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
