"""A real server on the loopback address."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

import textfs
from textfs.settings import MAX_REQUEST_BYTES, MAX_REQUEST_TEXTS

pytest.importorskip("fastapi")
TEXT = "球队赢得比赛"


@pytest.fixture
def served(model_files, tmp_path):
    return shutil.copy(model_files["svm"], tmp_path / "m.textfs")


@pytest.fixture
def port(spawn, served):
    return int(
        re.fullmatch(r"Serving on http://127\.0\.0\.1:(\d+)\n", spawn("serve", served, "--port", 0).stderr.readline())[
            1
        ]
    )


def ask(port, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(
            "GET" if body is None else "POST", path, json.dumps(body) if isinstance(body, dict) else body, headers
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def test_answers_are_those_of_classify(cli, port, served):
    flags = "--text", TEXT, "--text", "zzz", "--top", 2, "--explain", "--min-familiarity", 0.01, "--format", "jsonl"
    question = {"texts": [TEXT, "zzz"], "top": 2, "explain": True, "min_familiarity": 0.01}
    assert ask(port, "/classify", question) == (200, {"predictions": cli("classify", served, *flags).rows()})
    assert ask(port, "/info")[1]["labels"] == textfs.load(served).labels
    assert "min_familiarity" in str(ask(port, "/openapi.json")[1]["paths"]["/classify"])
    assert "--port" in cli("serve", served, "--port", port).error(2)


def test_bad_requests_get_the_cause(port):
    for body, cause in [
        ({"text": TEXT}, "texts"),
        ({"texts": [1]}, "string"),
        ({"texts": [TEXT], "threshold": 2}, "threshold"),
        ({"texts": [""] * (MAX_REQUEST_TEXTS + 1)}, str(MAX_REQUEST_TEXTS)),
        (b"{", "JSON"),
        (b"[" * 100_000, "JSON"),
        (json.dumps({"texts": [TEXT]}, ensure_ascii=False).encode("gbk"), "JSON"),
    ]:
        status, reply = ask(port, "/classify", body)
        assert (status, cause in reply["detail"]) == (422, True)
    assert ask(port, "/classify", b"", **{"Content-Length": str(MAX_REQUEST_BYTES + 1)})[0] == 413
    assert ask(port, "/classify", iter([b" " * (MAX_REQUEST_BYTES + 1)]))[0] == 413


def test_a_replaced_model_is_picked_up_and_a_broken_one_is_not(port, served):
    def label(_=None):
        return ask(port, "/classify", {"texts": [TEXT]})[1]["predictions"][0]["label"]

    with pytest.warns(textfs.TextfsWarning):
        other = textfs.train([TEXT, "银行贷款"], ["sport", "money"])
    with ThreadPoolExecutor(4) as clients:
        answers = clients.map(label, range(100))
        assert next(answers) == "体育"
        other.save(served)
        assert set(answers) <= {"体育", "sport"}
    assert label() == "sport"
    served.write_bytes(served.read_bytes()[:200])
    assert (label(), ask(port, "/health")[1]) == ("sport", {"status": "ok", "stale": True})
