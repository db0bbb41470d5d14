"""Default models in use: foreign text, --precision, and the server under load."""

import argparse
import json
import shutil
import subprocess
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
from harness import TEXTFS, main, show
from scoreboard import parts

import textfs
from textfs.corpus import open_corpus

FOREIGN = {"csl": ("titles", "waimai"), "titles": ("waimai", "csl"), "thucnews": ("waimai", "csl")}
CLIENTS, SECONDS = 16, 30


@cache
def trained(corpus: Path, scratch: Path) -> Path:
    textfs.train(corpus, output=(path := scratch / f"{corpus.parent.name}.textfs"))
    return path


def familiarity(options: argparse.Namespace) -> None:
    def accepted(name: str, source: str) -> float:
        test = open_corpus(parts(source, options)[1])
        answers = textfs.classify(trained(parts(name, options)[0], options.scratch), [each.content for each in test])
        return 100 * float(np.mean([answer.familiarity >= 0.05 for answer in answers]))

    rows = (
        [name, f"{accepted(name, name):.1f}", *(f"{other} {accepted(name, other):.1f}" for other in others)]
        for name, others in FOREIGN.items()
    )
    show("Percent accepted at --min-familiarity 0.05", ("model", "own test texts", "foreign", "foreign"), rows)


def precision(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        for name in ("titles", "thucnews", "fudan"):
            train, test = parts(name, options)
            answers = textfs.evaluate(trained(train, options.scratch), test, precision=0.95).to_dict()["answers"]
            classes = answers["classes"].values()
            shares = (
                answers["answered"],
                answers["precision"],
                min(each["precision"] for each in classes if each["answers"] >= 50),
            )
            yield [name, *(f"{100 * each:.1f}" for each in shares), sum(each["threshold"] is None for each in classes)]

    show(
        "--precision 0.95, unseen",
        ("corpus", "% answered", "% right", "worst class with 50 answers", "classes never given"),
        rows(),
    )


def serving(options: argparse.Namespace) -> None:
    train, test = parts("titles", options)
    texts = [each.content for each in open_corpus(test)][:2000]
    served = shutil.copy(trained(train, options.scratch), options.scratch / "served.textfs")
    models = textfs.load(served), textfs.train(train, selector="ig", classifier="nb")
    expected = [
        [(each.label, each.score and round(each.score, 4)) for each in model.classify(texts)] for model in models
    ]

    def client(row: int) -> list[tuple[float, bool, bool]]:
        connection, results = HTTPConnection("127.0.0.1", port), []
        while (started := time.perf_counter()) < end:
            connection.request("POST", "/classify", json.dumps({"texts": [texts[row := (row + CLIENTS) % len(texts)]]}))
            (answer,) = json.loads(connection.getresponse().read()).get("predictions", [{}])
            results.append(
                (
                    time.perf_counter() - started,
                    *((answer.get("label"), answer.get("score", -1)) == each[row] for each in expected),
                )
            )
        return results

    with subprocess.Popen([*TEXTFS, "serve", served, "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            port, end = int(server.stderr.readline().rpartition(b":")[2]), time.perf_counter() + SECONDS
            with ThreadPoolExecutor(CLIENTS) as clients:
                running = clients.map(client, range(CLIENTS))
                time.sleep(SECONDS / 2)
                models[1].save(served)
                seconds, old, new = np.concatenate(list(running)).T
        finally:
            server.terminate()
    row = [
        len(seconds),
        int(np.sum(old + new == 0)),
        int(np.sum(new > old)),
        f"{len(seconds) / SECONDS:.0f}",
        f"{1000 * np.percentile(seconds, 99):.0f}",
    ]
    show(
        "One title a request",
        ("requests", "failed or unlike classify", "by the new model", "a second", "99th percentile, ms"),
        [row],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", textfs.TextfsWarning)
    main(__doc__, {"familiarity": familiarity, "precision": precision, "serving": serving})
