"""`POST /classify`, `GET /info`, `GET /health`, and a page to try texts on.

Work past the limits is refused at once, so that the rest is answered in time.
"""

import asyncio
import json
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect

from textfs import __version__
from textfs.errors import SettingsError, TextfsError, warn
from textfs.model.model import Model, load
from textfs.output.answers import json_answer
from textfs.runtime.display import to_json
from textfs.settings import MAX_REQUEST_BYTES, MAX_REQUEST_TEXTS

GRACE_SECONDS = 10
UPLOAD_SECONDS = 30
MOST_HELD_BYTES = 16 * 2**20
MOST_QUEUED = 32

_FEW_TEXTS = 16
_SMALL_BYTES = 64 * 2**10
_INSTANT_BYTES = 4 * 2**10  # so little is answered sooner than it is handed to a thread
_LOOK_SECONDS = 0.5
# While a batch runs, the event loop waits this long after each system call. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0002
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; img-src data:"
_BUSY = 503, "The server has all the work that it can hold: send this again in a moment.", {"Retry-After": "1"}
_REMEDY = 'send something like {"texts": ["..."]}.'


class Question(BaseModel, extra="forbid", strict=True):
    """The options are those of `textfs classify`."""

    texts: list[str] = Field(max_length=MAX_REQUEST_TEXTS, fail_fast=True)
    top: int | None = Field(None, ge=1)
    threshold: float | None = Field(None, ge=0, le=1)
    precision: float | None = Field(None, gt=0, lt=1)
    recall: dict[str, float] | None = None
    min_familiarity: float | None = Field(None, ge=0, le=1)
    no_policy: bool | None = None
    explain: bool | None = None


class Bodies:
    """Counts what requests hold past their first `_SMALL_BYTES`, so that there is always room for a small one."""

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
                if len(body) > _SMALL_BYTES:
                    self._held[id(request)] = len(body) - _SMALL_BYTES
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
    """One request at a time, in a thread. More threads would only take the interpreter's lock from the event loop.

    uvicorn's own limit counts connections, and so would refuse `/health` and single texts along with the batches.
    """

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


class WatchedModel:
    """A file that may be replaced. `model` is always ready to answer, and `is_stale` if the new file is unusable.

    The options of `policy` override that of each model.
    """

    def __init__(self, path: Path, **policy: Any) -> None:
        self.path, self._policy, self._lock, self.is_stale = path, policy, threading.Lock(), False
        self._version = self._file_version()
        self._load()

    def _file_version(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            facts = self.path.stat()
            return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
        return None

    def _load(self) -> None:
        model = load(self.path).with_policy(**self._policy)
        for top in (None, 1):  # each way of answering builds its tables on first use, and may miss an extra
            model.classify(["试一试"], top=top)
        self.model, self.is_stale = model, False

    def current(self) -> Model:
        """The model after a look at the file, which may take as long as loading it."""
        with self._lock:
            version = self._file_version()
            if version != self._version:
                self._version = version
                try:
                    self._load()
                except TextfsError as error:
                    self.is_stale = True
                    warn(f"{error} The earlier model still serves.")
            return self.model


def _parsed(body: bytearray) -> Question:
    detail = f"The body is not a JSON object: {_REMEDY}"
    try:
        # Pydantic's own parser refuses half a surrogate pair, which a text cut short in Java or JavaScript can hold.
        fields = json.loads(body.decode("utf-8-sig"))
        if isinstance(fields, dict):
            return Question.model_validate(fields)
    except UnicodeDecodeError as error:
        detail = f"The body is not UTF-8 (at byte {error.start}): encode the JSON as UTF-8, not GBK or UTF-16."
    except ValidationError as error:
        detail = "; ".join(
            f"{'.'.join(map(str, each['loc'])) or 'body':.80}: {each['msg']}" for each in error.errors()[:5]
        )
    except (ValueError, RecursionError) as error:
        detail = f"The body is not valid JSON ({error}): {_REMEDY}"
    raise HTTPException(422, detail)


def answer(model: Model, question: Question) -> list[dict[str, Any]]:
    options = question.model_dump(exclude={"texts"}, exclude_none=True)
    try:
        wanted = model.policy.overridden(**options)
        if not question.texts:
            model.cuts(wanted)  # a bad option is refused even so
        predictions = model.classify(question.texts, **options)
    except TextfsError as error:
        raise HTTPException(400, str(error)) from error
    return [json_answer(f"text:{n}", each, wanted) for n, each in enumerate(predictions, 1)]


def _json(value: Any, status: int = 200, headers: Any = None) -> Response:
    """Half a surrogate pair goes back as the escape that it came in."""
    return Response(to_json(value).encode(errors="backslashreplace"), status, headers, "application/json")


def application(path: Path, **policy: Any) -> FastAPI:
    watched, bodies, small, large = WatchedModel(path, **policy), Bodies(), RequestQueue(), RequestQueue()

    async def watch() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await asyncio.to_thread(watched.current)

    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(watch())
        yield
        task.cancel()

    async def classify(request: Request) -> Response:
        """`predictions` has an object for each text, with the keys of `textfs classify --format jsonl`.

        The reply also has `stale`, while that is true in `/health`.
        """
        try:
            async with bodies.holding(request) as body:
                question = _parsed(body) if len(body) <= _SMALL_BYTES else None
                is_batch = not question or len(question.texts) > _FEW_TEXTS

                def work() -> Response:
                    stale = {"stale": True} if watched.is_stale else {}
                    return _json({"predictions": answer(watched.model, question or _parsed(body)), **stale})

                if is_batch or len(body) > _INSTANT_BYTES:
                    return await (large if is_batch else small).run(request, work)
                # Requests that came together take this step together, while the model is in the processor's cache.
                await asyncio.sleep(0)
                response = work()
                await asyncio.sleep(0)
                return response
        except HTTPException as error:
            return _json({"detail": error.detail}, error.status_code, error.headers)
        except (asyncio.CancelledError, ClientDisconnect):  # for either, uvicorn would print a traceback
            return _json({"detail": "The server is stopping: send this again."}, 503)

    # The usual documentation pages load scripts from the internet.
    app = FastAPI(title="textfs", version=__version__, docs_url=None, redoc_url=None, lifespan=watching)
    # The plain route answers, since FastAPI's work on parameters takes longer than the model. The other describes it.
    app.add_route("/classify", classify, ["POST"])
    schema = {"required": True, "content": {"application/json": {"schema": Question.model_json_schema()}}}
    app.post("/classify", openapi_extra={"requestBody": schema})(classify)
    page = Path(__file__).with_name("page.html").read_bytes()

    @app.get("/info")
    def info() -> Response:
        """The model's file name, settings and classes. If the file was just replaced, it waits for the new model."""
        return _json(watched.current().describe() | {"name": path.name, "stale": watched.is_stale})

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, Any]:
        """`stale` is whether the model file was replaced by one that cannot be used."""
        return {"status": "ok", "stale": watched.is_stale}

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})

    return app


def run(path: Path, host: str, port: int, **policy: Any) -> None:
    config = uvicorn.Config(application(path, **policy), log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS)
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}, port {port} ({error.strerror}): give another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Serving on http://{shown}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        uvicorn.Server(config).run([listener])  # it closes the listener
    finally:
        sys.setswitchinterval(usual)
