"""`POST /classify`, `GET /info`, `GET /health`, and a page to try texts on."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from textfs import __version__
from textfs.errors import SettingsError
from textfs.runtime.display import to_json
from textfs.serving.admitting import SMALL_BYTES, Bodies, Line, Lingering, Unread
from textfs.serving.questions import Question, answer, parsed
from textfs.serving.watched import WatchedModel
from textfs.settings import require_number

GRACE_SECONDS = 10

_FEW_TEXTS = 16
_INSTANT_BYTES = 4 * 2**10  # so little is answered sooner than it is handed to a thread
_LOOK_SECONDS = 0.5
# While a batch runs, the event loop waits this long after each system call. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0002
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; img-src data:"


def _json(text: str, status: int = 200, headers: Any = None) -> Response:
    """Half a surrogate pair goes back as the escape that it came in."""
    return Response(text.encode(errors="backslashreplace"), status, headers, "application/json")


def application(watched: WatchedModel) -> FastAPI:
    async def watch() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await run_in_threadpool(watched.current)

    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(watch())
        yield
        task.cancel()

    # The usual documentation pages load scripts from the internet.
    app = FastAPI(title="textfs", version=__version__, docs_url=None, redoc_url=None, lifespan=watching)
    page = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    schema = {"required": True, "content": {"application/json": {"schema": Question.model_json_schema()}}}
    bodies, small, large = Bodies(), Line(), Line()

    async def answered(request: Request, body: bytes) -> str:
        if len(body) > SMALL_BYTES:
            return await large.run(request, lambda: answer(watched.model, parsed(body)))
        if len((question := parsed(body)).texts) > _FEW_TEXTS:
            return await large.run(request, lambda: answer(watched.model, question))
        if len(body) > _INSTANT_BYTES:
            return await small.run(request, lambda: answer(watched.model, question))
        # Requests that came together take this step together, while the model is in the processor's cache.
        await asyncio.sleep(0)
        text = answer(watched.model, question)
        await asyncio.sleep(0)
        return text

    @app.post("/classify", openapi_extra={"requestBody": schema})
    async def classify(request: Request) -> Response:
        """`predictions` has an object for each text, with the keys of `textfs classify --format jsonl`."""
        try:
            async with bodies.holding(request) as body:
                return _json(await answered(request, body))
        except Unread as error:
            headers = {**(error.headers or {}), "Connection": "close"}
            return Lingering({"detail": error.detail}, error.status_code, headers)
        except HTTPException as error:
            return _json(to_json({"detail": error.detail}), error.status_code, error.headers)
        except ClientDisconnect:
            return Response(status_code=400)
        except asyncio.CancelledError:  # the grace has run out, and uvicorn would print a traceback
            return _json(to_json({"detail": "The server is stopping: send this again."}), 503)

    def shortcut(rest: ASGIApp) -> ASGIApp:
        """FastAPI's routing and its work on parameters take longer than the model does."""

        async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
            is_question = (scope.get("method"), scope.get("path")) == ("POST", "/classify")
            await (await classify(Request(scope, receive)) if is_question else rest)(scope, receive, send)

        return dispatch

    app.add_middleware(shortcut)

    @app.get("/info")
    def info() -> Response:
        """The model's file name, settings and classes. If the file was just replaced, it waits for the new model."""
        return _json(to_json(watched.current().describe() | {"name": watched.path.name}))

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, Any]:
        """`stale` is whether the model file was replaced by one that cannot be used."""
        return {"status": "ok", "stale": watched.problem is not None}

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})

    return app


def run(path: Path, host: str, port: int) -> None:
    require_number("--port", port, 0, 65535, closed=True)
    app = application(WatchedModel(path))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}, port {port} ({error.strerror}): give another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{host}]" if ":" in host else host
    print(f"Serving on http://{shown}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with listener:
            uvicorn.Server(config).run([listener])
    finally:
        sys.setswitchinterval(usual)
