"""Bounds on the work in flight. What is past them is refused at once, so that the rest is answered in time.

uvicorn's own limit counts connections, and so would refuse `/health` and single texts along with the batches.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from textfs.settings import MAX_REQUEST_BYTES

SMALL_BYTES = 64 * 2**10
MOST_HELD_BYTES = 16 * 2**20
MOST_QUEUED = 32
UPLOAD_SECONDS = 30

_BUSY = 503, "The server has all the work that it can hold: send this again in a moment.", {"Retry-After": "1"}


class Bodies:
    """Counts what requests hold past their first `SMALL_BYTES`, so that there is always room for a small one."""

    def __init__(self) -> None:
        self._held: dict[int, int] = {}

    @asynccontextmanager
    async def holding(self, request: Request) -> AsyncIterator[bytearray]:
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                body = await self._read(request)
            yield body
        except TimeoutError:
            detail = f"The body did not arrive within {UPLOAD_SECONDS} seconds: send it again, or send fewer texts."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        finally:
            self._held.pop(id(request), None)

    async def _read(self, request: Request) -> bytearray:
        body, chunks = bytearray(), request.stream()
        try:
            _require_size(int(request.headers.get("content-length", 0)))
            async for chunk in chunks:
                body += chunk
                _require_size(len(body))
                if len(body) > SMALL_BYTES:
                    self._held[id(request)] = len(body) - SMALL_BYTES
                    if sum(self._held.values()) > MOST_HELD_BYTES:
                        raise HTTPException(*_BUSY)
        except HTTPException:
            body.clear()
            self._held.pop(id(request), None)
            # uvicorn discards the rest only where the connection stays open, and closing on unread bytes resets it.
            if request.headers.get("connection", "").lower() == "close":
                async for _ in chunks:
                    pass
            raise
        return body


def _require_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"The body is over the limit of {MAX_REQUEST_BYTES >> 20} MB: send fewer texts.")


class RequestQueue:
    """One request at a time, in a thread. More threads would only take the interpreter's lock from the event loop."""

    def __init__(self) -> None:
        self._turn, self._places = asyncio.Lock(), asyncio.Semaphore(MOST_QUEUED)

    async def run(self, request: Request, work: Callable[[], Any]) -> Any:
        if self._places.locked():
            raise HTTPException(*_BUSY)
        future = Future[Any]()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        async with self._places, self._turn:
            if await request.is_disconnected():
                raise ClientDisconnect
            # A pool's threads are waited for at exit, so one long batch could keep a stopped server alive.
            threading.Thread(target=run, daemon=True).start()
            return await asyncio.wrap_future(future)
