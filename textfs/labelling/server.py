"""The page and its requests, for this machine and the holder of the token alone."""

import asyncio
import json
import secrets
import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from pydantic import ValidationError, validate_call

from textfs.errors import SettingsError, TextfsError
from textfs.labelling.session import Session
from textfs.settings import HOST

_REQUESTS = {"GET": ("next", "progress", "search", "review"), "POST": ("answer", "skip", "undo", "add", "rename")}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
_SWITCH_SECONDS = 0.0005  # while a fit runs, a request waits this long after each system call


def _json(value: Any, status: int = 200) -> Response:
    content = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(content, status, _HEADERS, "application/json")


def application(session: Session, token: str) -> FastAPI:
    """Requests run one at a time, on the event loop, so they need no lock."""
    app, page = FastAPI(openapi_url=None), Path(__file__).with_name("page.html").read_bytes()
    handlers = {
        (method, f"/{name}"): validate_call(getattr(session, name))
        for method in _REQUESTS
        for name in _REQUESTS[method]
    }

    async def reply(request: Request) -> Response:
        arguments, path = dict(request.query_params), request.url.path
        if not secrets.compare_digest(arguments.pop("token", "").encode(), token.encode()):
            return _json({"detail": "The token is missing or old: open the address that textfs label printed."}, 403)
        if path == "/":
            return Response(page, 200, _HEADERS, "text/html")
        handler = handlers.get((request.method, path))
        if not handler:
            return _json({"detail": f"There is no such request: use {', '.join(map(' '.join, handlers))}."}, 404)
        try:
            arguments = dict(await request.json()) if request.method == "POST" else arguments
        except (ValueError, TypeError, RecursionError):
            return _json({"detail": 'The body is no JSON object: send one like {"id": "1", "labels": ["a"]}.'}, 422)
        try:
            # A review fits folds, which takes seconds, and changes nothing.
            found = await asyncio.to_thread(handler, **arguments) if path == "/review" else handler(**arguments)
        except ValidationError as error:
            return _json({"detail": "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())}, 422)
        except TextfsError as error:
            return _json({"detail": str(error)}, 400 if isinstance(error, SettingsError) else 500)
        return Response(None, 204, _HEADERS) if found is None else _json(found)

    app.add_route("/{path:path}", reply, list(_REQUESTS))
    return app


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise SettingsError(f"Cannot listen on port {port} ({error.strerror}): give another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(session: Session, listener: socket.socket) -> None:
    token, usual = secrets.token_urlsafe(18), sys.getswitchinterval()
    config = uvicorn.Config(application(session, token), log_level="warning", lifespan="off")
    print(f"Label at http://{HOST}:{listener.getsockname()[1]}/?token={token}", file=sys.stderr, flush=True)
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        uvicorn.Server(config).run([listener])
    finally:
        sys.setswitchinterval(usual)
