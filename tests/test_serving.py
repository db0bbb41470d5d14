"""A real server on the loopback address."""

import json
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from itertools import islice

import pytest

import textfs
from textfs.settings import MAX_REQUEST_BYTES, MAX_REQUEST_TEXTS

pytest.importorskip("fastapi")
import uvicorn

from textfs.serving import server

TEXT = "球队赢得比赛"
BATCH = {"texts": [TEXT] * 100}


@pytest.fixture
def served(model_files, tmp_path):
    return shutil.copy(model_files["svm"], tmp_path / "m.textfs")


@pytest.fixture
def port(served, capsys):
    """The application in this process, where a test can hold up its work. It must log nothing."""
    running = uvicorn.Server(uvicorn.Config(server.application(served), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=running.run, args=([listener],), daemon=True)).start()
        yield listener.getsockname()[1]
        running.should_exit = True
        thread.join(30)
    assert capsys.readouterr().err == ""


@pytest.fixture
def gate(port, monkeypatch):
    """Batches are not answered until it is set. It counts those that were `begun`."""
    gate, answer = threading.Event(), server.answer
    gate.begun = []

    def held(model, question):
        if len(question.texts) > 1:
            gate.begun.append(question)
            gate.wait(60)
        return answer(model, question)

    monkeypatch.setattr(server, "answer", held)
    yield gate
    gate.set()


def ask(port, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(
            "GET" if body is None else "POST", path, json.dumps(body) if isinstance(body, dict) else body, headers
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def label(port, text=TEXT):
    return ask(port, "/classify", {"texts": [text]})[1]["predictions"][0]["label"]


def upload(port, body, missing=0):
    """A connection that has sent the body, but for its last `missing` bytes."""
    connection = socket.create_connection(("127.0.0.1", port), timeout=30)
    connection.sendall(
        b"POST /classify HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % (len(body) + missing) + body
    )
    return connection


def reply(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_answers_are_those_of_classify(cli, port, served):
    flags = "--top", 2, "--explain", "--min-familiarity", 0.01, "--format", "jsonl"
    for texts in ([TEXT, "zzz"], [TEXT * 200], [TEXT] * 20):  # at once, and in each of the two queues
        rows = cli("classify", served, *(word for text in texts for word in ("--text", text)), *flags).rows()
        question = {"texts": texts, "top": 2, "explain": True, "min_familiarity": 0.01}
        assert ask(port, "/classify", question) == (200, {"predictions": rows})
    assert ask(port, "/info")[1]["labels"] == textfs.load(served).labels
    assert "min_familiarity" in str(ask(port, "/openapi.json")[1]["paths"]["/classify"])
    assert "--port" in cli("serve", served, "--port", port).error(2)
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("HEAD", "/health")
        assert connection.getresponse().status == 200


def test_recall_is_that_of_classify(cli, port, served, sample_texts):
    texts = [text[:12] for text in sample_texts["test"][0]]
    flags = "--recall", "体育=0.95", "--format", "jsonl"
    rows = cli("classify", served, *(word for text in texts for word in ("--text", text)), *flags).rows()
    assert ask(port, "/classify", {"texts": texts, "recall": {"体育": 0.95}}) == (200, {"predictions": rows})
    assert ask(port, "/classify", {"texts": texts})[1]["predictions"] != rows
    for recall, cause in (({"体育": 1}, "below 1"), ({"球": 0.9}, "no class")):
        status, refusal = ask(port, "/classify", {"texts": [], "recall": recall})
        assert (status, cause in refusal["detail"]) == (400, True)


def test_half_a_surrogate_pair_spoils_nothing(port):
    for options in ({}, {"explain": True}):
        status, answers = ask(port, "/classify", {"texts": [TEXT + "\ud83d", "\ude00", TEXT], **options})
        assert (status, [each["label"] for each in answers["predictions"]]) == (200, ["体育", None, "体育"])


def test_bad_requests_get_the_cause(port):
    for body, cause in [
        ({"text": TEXT}, "texts"),
        ({"texts": [1]}, "string"),
        ({"texts": [TEXT], "threshold": 2}, "threshold"),
        ({"texts": [TEXT], "threshold": float("nan")}, "threshold"),
        ({"texts": [TEXT], "\ud83d": 2}, "string"),
        ({"texts": [""] * (MAX_REQUEST_TEXTS + 1)}, str(MAX_REQUEST_TEXTS)),
        (b"[]", "object"),
        (b"{", "JSON"),
        (b"[" * 100_000, "JSON"),
        (json.dumps({"texts": [TEXT]}, ensure_ascii=False).encode("gbk"), "UTF-8"),
    ]:
        status, refusal = ask(port, "/classify", body)
        assert (status, cause in refusal["detail"]) == (422, True), refusal


def test_a_body_over_the_limit_gets_413_however_it_is_sent(port):
    assert ask(port, "/classify", b"", **{"Content-Length": str(MAX_REQUEST_BYTES + 1)})[0] == 413
    assert ask(port, "/classify", iter([b" " * (MAX_REQUEST_BYTES + 1)]))[0] == 413
    assert ask(port, "/classify", b" " * 8 * MAX_REQUEST_BYTES, Connection="close")[0] == 413


def test_a_stalled_upload_gets_408_and_a_hang_up_is_silent(port, monkeypatch):
    upload(port, b"{", missing=9).close()
    assert label(port) == "体育"
    monkeypatch.setattr(server, "UPLOAD_SECONDS", 0.1)
    with upload(port, b"{", missing=9) as stalled:
        assert reply(stalled).status == 408


def test_batches_past_the_bound_are_refused_and_the_rest_hold_up_nothing(port, gate):
    with ThreadPoolExecutor(server.MOST_QUEUED + 5) as clients:
        sent = [clients.submit(ask, port, "/classify", BATCH) for _ in range(server.MOST_QUEUED + 5)]
        assert [each.result()[0] for each in islice(as_completed(sent, 30), 5)] == [503] * 5
        assert (ask(port, "/health")[0], label(port), label(port, TEXT * 500)) == (200, "体育", "体育")
        gate.set()
        assert [each.result()[0] for each in sent].count(200) == server.MOST_QUEUED
    assert ask(port, "/classify", BATCH)[0] == 200


def test_bodies_are_bounded_in_all_and_give_their_room_back(port, gate):
    body = json.dumps(BATCH).encode().ljust(MAX_REQUEST_BYTES)
    with ExitStack() as open_ones:
        sent = [open_ones.enter_context(upload(port, body)) for _ in range(server.MOST_HELD_BYTES // len(body) + 1)]
        (refused,) = select.select(sent, [], [], 30)[0]
        assert ((response := reply(refused)).status, response.headers["Retry-After"]) == (503, "1")
        assert label(port, TEXT * 500) == "体育"
        gate.set()
        assert {reply(each).status for each in sent if each is not refused} == {200}
    assert ask(port, "/classify", body)[0] == 200


def test_the_batch_of_a_client_that_has_gone_is_not_worked_on(port, gate):
    with upload(port, json.dumps(BATCH).encode()) as first:
        until(lambda: gate.begun)
        upload(port, json.dumps({"texts": ["gone"] * 100}).encode()).close()
        assert label(port) == label(port)  # by now the server has seen it go
        gate.set()
        assert reply(first).status == ask(port, "/classify", BATCH)[0] == 200
    assert [each.texts[0] for each in gate.begun] == [TEXT, TEXT]


def test_a_replaced_model_is_picked_up_and_a_broken_one_is_not(port, served, monkeypatch):
    loading, loaded = threading.Event(), threading.Event()
    monkeypatch.setattr(server, "load", lambda path: loading.set() or (loaded.wait(60) and textfs.load(path)))
    with pytest.warns(textfs.TextfsWarning):
        textfs.train([TEXT, "银行贷款"], ["sport", "money"]).save(served)
    assert loading.wait(30)
    assert (label(port), ask(port, "/classify", BATCH)[0], ask(port, "/health")[0]) == ("体育", 200, 200)
    loaded.set()
    until(lambda: label(port) == "sport")
    with pytest.warns(textfs.TextfsWarning, match="earlier model still serves"):
        served.write_bytes(served.read_bytes()[:200])
        assert ask(port, "/info")[1]["labels"] == ["money", "sport"]
    assert (label(port), ask(port, "/health")[1]) == ("sport", {"status": "ok", "stale": True})
    assert ask(port, "/info")[1]["stale"] is ask(port, "/classify", {"texts": [TEXT]})[1]["stale"] is True


ENDLESS_BATCHES = """
import sys, threading
from textfs.cli.main import main
from textfs.serving import server
server.GRACE_SECONDS, answer = 2, server.answer
server.answer = lambda model, question: threading.Event().wait() if question.texts[1:] else answer(model, question)
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there SIGTERM cannot be caught")
def test_sigterm_ends_it_whatever_the_clients_do(served):
    command = [sys.executable, "-c", ENDLESS_BATCHES, "serve", served, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process, ExitStack() as stack:
        stack.callback(process.kill)
        port = int(re.fullmatch(r"Serving on http://127\.0\.0\.1:(\d+)\n", process.stderr.readline())[1])
        body = json.dumps({"texts": [TEXT]}).encode()
        late, stalled, endless, too_large = (
            stack.enter_context(upload(port, *each))
            for each in ((body, 1), (body, 1), (json.dumps(BATCH).encode(),), (body, MAX_REQUEST_BYTES))
        )
        assert label(port) == "体育"
        process.send_signal(signal.SIGTERM)
        time.sleep(0.4)
        late.sendall(b" ")
        assert [reply(each).status for each in (late, stalled, endless, too_large)] == [200, 503, 503, 413]
        assert process.wait(30) == 128 + signal.SIGTERM
        assert "Traceback" not in process.stderr.read()
