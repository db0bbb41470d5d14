"""`POST /classify`, `GET /info`, `GET /health`, and a page to try texts on."""

import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textfs import __version__
from textfs.corpus import Document
from textfs.errors import SettingsError, TextfsError
from textfs.report.answers import Answers, answer_row
from textfs.runtime.display import to_json
from textfs.serving.watched import WatchedModel
from textfs.settings import MAX_REQUEST_BYTES, MAX_REQUEST_TEXTS, AnswerSettings, require_number

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; img-src data:"


class Question(BaseModel):
    """The options are those of `textfs classify`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(max_length=MAX_REQUEST_TEXTS, fail_fast=True)
    top: int | None = Field(None, ge=1)
    threshold: float | None = Field(None, ge=0, le=1)
    precision: float | None = Field(None, gt=0, lt=1)
    min_familiarity: float | None = Field(None, ge=0, le=1)
    explain: bool | None = None


async def _bounded_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is over the limit of {MAX_REQUEST_BYTES >> 20} MB: send fewer texts.")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        if len(body) + len(piece) > MAX_REQUEST_BYTES:
            raise too_large
        body += piece
    return bytes(body)


def application(watched: WatchedModel) -> FastAPI:
    # The usual documentation pages load scripts from the internet.
    app = FastAPI(title="textfs", version=__version__, docs_url=None, redoc_url=None)
    page = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    schema = {"required": True, "content": {"application/json": {"schema": Question.model_json_schema()}}}

    def answer(body: bytes) -> Response:
        try:
            question = Question.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
            options = question.model_dump(exclude={"texts"}, exclude_none=True)
            predictions = watched.current().classify(question.texts, **options)
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, each['loc']))[:80] or 'body'}: {each['msg']}" for each in error.errors()[:5])
            return JSONResponse({"detail": "; ".join(causes)}, 422)
        except TextfsError as error:
            return JSONResponse({"detail": str(error)}, 400)
        answers = Answers(AnswerSettings(**options))
        rows = [answer_row(Document(f"text:{n}", ""), each, answers, "jsonl") for n, each in enumerate(predictions, 1)]
        return Response(to_json({"predictions": rows}), media_type="application/json")

    @app.post("/classify", openapi_extra={"requestBody": schema})
    async def classify(request: Request) -> Response:
        """`predictions` has an object for each text, with the keys of `textfs classify --format jsonl`."""
        return await run_in_threadpool(answer, await _bounded_body(request))

    @app.get("/info")
    def info() -> Response:
        """The model's file name, settings and classes."""
        return Response(
            to_json(watched.current().describe() | {"name": watched.path.name}), media_type="application/json"
        )

    @app.get("/health")
    def health() -> dict[str, Any]:
        """`stale` is whether the model file was replaced by one that cannot be used."""
        watched.current()
        return {"status": "ok", "stale": watched.problem is not None}

    @app.get("/", include_in_schema=False)
    def home() -> Response:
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
    with listener:
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
