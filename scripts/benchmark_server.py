"""The server under load: its rate beside an empty FastAPI endpoint's, a burst of batches, and a replaced model."""

import argparse
import json
import re
import selectors
import shutil
import socket
import subprocess
import sys
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from daily_use import trained
from harness import TEXTFS, main, show
from scoreboard import parts

import textfs
from textfs.corpus import open_corpus

CLIENTS, ROUNDS, BATCHES = 16, 5, 60
EMPTY = """
import socket, sys, fastapi, uvicorn
app = fastapi.FastAPI()
@app.post("/classify")
async def nothing():
    return {}
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f":{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
"""
_LENGTH = re.compile(rb"content-length: (\d+)")


class Reply(NamedTuple):
    row: int
    seconds: float
    body: bytes


@contextmanager
def listening(*command: Any) -> Iterator[int]:
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            yield int(server.stderr.readline().rpartition(b":")[2])
        finally:
            server.terminate()


def load(port: int, texts: list[str], seconds: float) -> list[Reply]:
    """Keep-alive clients on bare sockets, with requests made beforehand: http.client costs as much as the server."""
    head = b"POST /classify HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    bodies = (json.dumps({"texts": [text]}, ensure_ascii=False).encode() for text in texts)
    requests, replies, waiting = cycle(enumerate([head % len(body) + body for body in bodies])), [], {}

    def send(client: Any) -> None:
        row, request = next(requests)
        waiting[client] = row, time.perf_counter(), bytearray()
        client.sendall(request)

    with selectors.DefaultSelector() as selector:
        for _ in range(CLIENTS):
            selector.register(client := socket.create_connection(("127.0.0.1", port)), selectors.EVENT_READ)
            send(client)
        end = time.perf_counter() + seconds
        while selector.get_map():
            for (client, *_), _ in selector.select():
                row, started, received = waiting[client]
                if not (piece := client.recv(2**16)):
                    raise ConnectionError("The server closed a connection.")
                received += piece
                headers, gap, body = received.partition(b"\r\n\r\n")
                if gap and len(body) == int(_LENGTH.search(headers)[1]):
                    replies.append(Reply(row, (now := time.perf_counter()) - started, body))
                    send(client) if now < end else selector.unregister(client).fileobj.close()
    return replies


def titles(options: argparse.Namespace) -> tuple[Path, list[str]]:
    train, test = parts("titles", options)
    return trained(train, options.scratch), [each.content for each in open_corpus(test)][::5]


def rate(options: argparse.Namespace) -> None:
    model, texts = titles(options)
    with listening(sys.executable, "-c", EMPTY) as empty, listening(*TEXTFS, "serve", model, "--port", "0") as ours:
        rounds: dict[int, list[list[float]]] = {empty: [], ours: []}
        for port in [empty, ours] * (ROUNDS + 1):  # by turns, so that both meet the same machine
            started, used = time.perf_counter(), time.process_time()
            replies = load(port, texts, options.seconds / ROUNDS)
            seconds, slow = time.perf_counter() - started, np.percentile([each.seconds for each in replies], 99)
            rounds[port].append([len(replies) / seconds, 1000 * slow, 100 * (time.process_time() - used) / seconds])
            assert port == empty or all(b"predictions" in each.body for each in replies)
    medians = [np.median(rounds[port][1:], axis=0) for port in (empty, ours)]  # the first round warms up
    rows = (
        [name, *(f"{value:.0f}" for value in (*each, 100 * each[0] / medians[0][0]))]
        for name, each in zip(("empty endpoint", "textfs"), medians, strict=True)
    )
    header = "server", "a second", "99th percentile, ms", "client's % of a core", "% of the empty endpoint"
    show(f"{CLIENTS} clients, one title a request, median of {ROUNDS} rounds", header, rows)


def burst(options: argparse.Namespace) -> None:
    def ask(path: str, body: bytes | None) -> tuple[int, float]:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            started = time.perf_counter()
            connection.request("POST" if body else "GET", path, body)
            (response := connection.getresponse()).read()
            return response.status, time.perf_counter() - started

    def body_of(count: int, joined: int) -> bytes:
        some = ["。".join(islice(endless, joined)) for _ in range(count)]
        return json.dumps({"texts": some}, ensure_ascii=False).encode()

    model, texts = titles(options)
    endless, rows = cycle(texts), []
    probes = ("/health", None), ("/classify", body_of(1, 1)), ("/classify", body_of(1, 100))
    with listening(*TEXTFS, "serve", model, "--port", "0") as port, ThreadPoolExecutor(BATCHES) as clients:
        for joined in (1, 10, 60):
            body, waits = body_of(1000, joined), []
            sent = [clients.submit(ask, "/classify", body) for _ in range(BATCHES)]
            while not all(each.done() for each in sent):
                waits.append([ask(*probe) for probe in probes])
                time.sleep(0.02)
            assert {status for each in waits for status, _ in each} == {200}
            statuses, slowest = Counter(each.result()[0] for each in sent), 1000 * np.max(waits, axis=0)[:, 1]
            rows.append([len(body) >> 10, statuses[200], statuses[503], *(f"{each:.0f}" for each in slowest)])
    header = "KB a batch", "answered", "refused", "slowest /health, ms", "slowest title", "slowest article"
    show(f"{BATCHES} batches of 1,000 texts at once", header, rows)


def replacing(options: argparse.Namespace) -> None:
    model, texts = titles(options)
    served = shutil.copy(model, options.scratch / "served.textfs")
    models = textfs.load(served), textfs.train(parts("titles", options)[0], selector="ig", classifier="nb")
    expected = [[(it.label, it.score and round(it.score, 4)) for it in each.classify(texts)] for each in models]
    with listening(*TEXTFS, "serve", served, "--port", "0") as port, ThreadPoolExecutor(1) as clients:
        running = clients.submit(load, port, texts, options.seconds)
        time.sleep(options.seconds / 2)
        models[1].save(served)
        replies = running.result()
    answers = ((each.row, json.loads(each.body).get("predictions", [{}])[0]) for each in replies)
    old, new = np.array(
        [[(it.get("label"), it.get("score", -1)) == each[row] for each in expected] for row, it in answers]
    ).T
    row = [len(replies), np.sum(~old & ~new), np.sum(new & ~old), f"{1000 * max(each.seconds for each in replies):.0f}"]
    show(
        "The model is replaced half way",
        ("requests", "failed or unlike classify", "by the new model", "slowest, ms"),
        [row],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", textfs.TextfsWarning)
    main(
        __doc__,
        {"rate": rate, "burst": burst, "replacing": replacing},
        lambda parser: parser.add_argument("--seconds", type=float, default=20, help="of load on each server"),
    )
