"""The labelling page, driven through its HTTP interface: `labelling.py CORPORA`.

`waits` times the next text and the learning, on a pile of titles. `answers` answers from the true labels, and scores
the page's model on the corpus's test part, beside models of as many labels from `suggest` and at random. All learn from
the same pile. `interval` counts how often the page's 90% interval holds the accuracy on that test part.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np
from few_labels import PILE, Rows, accuracy, halves
from harness import TEXTFS, main, show

import textfs

ANSWERS = 300


class Page:
    def __init__(self, address: str, folder: Path, label_of: dict[str, str]) -> None:
        self.address, self.folder, self.label_of = address, folder, label_of
        self.opener = build_opener(ProxyHandler({}))

    def ask(self, path: str, **body: Any) -> Any:
        with self.opener.open(
            self.address.replace("?", f"{path}?"), json.dumps(body).encode() if body else None
        ) as reply:
            return json.load(reply)

    def answer(self, item: dict[str, Any]) -> None:
        self.ask("answer", id=item["id"], labels=[self.label_of[item["text"]]])

    def wait(self, *states: str) -> dict[str, Any]:
        while (progress := self.ask("progress"))["state"] not in states:
            time.sleep(0.1)
        assert not progress["problem"], progress["problem"]
        return progress

    def label(self, count: int, pause_every: int) -> dict[str, Any]:
        """A person is slower than the learning, so this waits for it now and then."""
        for number in range(1, count + 1):
            self.answer(self.ask("next"))
            if number % pause_every == 0:
                self.wait("refining", "ready")
        return self.wait("ready")


@contextmanager
def opened(label_of: dict[str, str], seed: int, options: argparse.Namespace) -> Iterator[Page]:
    scratch = Path(tempfile.mkdtemp(dir=options.scratch))
    pile, folder = scratch / "pile.jsonl", scratch / "labels"
    pile.write_text("\n".join(json.dumps({"text": text}) for text in label_of), encoding="utf-8")
    command = [*TEXTFS, "label", pile, "-o", folder, "--seed", str(seed)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            address = next(found[0] for line in process.stderr or () if (found := re.search(r"http://\S+", line)))
            yield Page(address, folder, label_of)
        finally:
            process.kill()


def waits(options: argparse.Namespace) -> None:
    """The public titles are fewer than 100,000, so the rest join the halves of two titles of one class."""
    rows, rng = [row for half in halves("titles", options) for row in half], random.Random(0)
    by_class = {label: [text for text, own in rows if own == label] for label in {label for _, label in rows}}
    label_of = dict(rows[: options.size])
    while len(label_of) < options.size:
        first, label = rng.choice(rows)
        second = rng.choice(by_class[label])
        label_of[first[: len(first) // 2] + second[len(second) // 2 :]] = label

    started = time.perf_counter()
    with opened(label_of, 0, options) as page:
        seconds = {"the start": [time.perf_counter() - started], "the next text": [], "an answer is learned": []}
        page.label(options.before, 50)
        item = page.ask("next")
        for number in range(options.timed):
            started, is_learned = time.perf_counter(), item["part"] == "train"
            page.answer(item)
            item = page.ask("next")
            seconds["the next text"].append(time.perf_counter() - started)
            # Every other answer comes while a fit is running, and some come during a full fit.
            if number % 2 and is_learned:
                page.wait("refining", "ready")
                seconds["an answer is learned"].append(time.perf_counter() - started)
            time.sleep(2 * rng.random() if number % 2 else 0.1)
    cells = (
        [name, *(f"{1000 * each:,.0f}" for each in np.percentile(own, [50, 95, 100]))] for name, own in seconds.items()
    )
    show(f"Milliseconds, on {len(label_of):,} titles", ["until", "median", "95th percentile", "longest"], cells)


def drawn(name: str, seed: int, options: argparse.Namespace) -> tuple[dict[str, str], Rows]:
    """The pile with its labels, and the test part."""
    train, test = halves(name, options)
    asked = dict(test)
    train = [row for row in train if row[0] not in asked]
    return dict(random.Random(seed).sample(train, min(len(train), options.pile))), test


def answers(options: argparse.Namespace) -> None:
    def once(name: str, seed: int) -> list[float]:
        label_of, test = drawn(name, seed, options)
        with opened(label_of, seed, options) as page:
            count = page.label(ANSWERS, 15)["train"]
        pile, picked, model = list(label_of), list[str](), None

        def trained(texts: list[str]) -> textfs.Model:
            return textfs.train(texts, [label_of[text] for text in texts], unlabelled=pile, jobs=options.jobs)

        for rounds in (3, 2, 1):
            more = (count - len(picked)) // rounds
            picked += textfs.suggest(pile, n=more, model=model, seed=seed, jobs=options.jobs).texts
            model = trained(picked)
        return [
            accuracy(each, test) for each in (textfs.load(page.folder / "model.textfs"), model, trained(pile[:count]))
        ]

    def rows() -> Iterator[list[Any]]:
        for name in options.on:
            found = []
            for seed in range(options.first_seed, options.first_seed + options.draws):
                found.append(once(name, seed))
                yield [name, seed, *(f"{each:.1f}" for each in found[-1])]
            yield [name, "mean", *(f"{mean(each):.1f}" for each in zip(*found, strict=True))]

    with warnings.catch_warnings(action="ignore"):
        show(f"{ANSWERS} answers", ["corpus", "seed", "the page", "three rounds of suggest", "random"], rows())


def interval(options: argparse.Namespace) -> None:
    def holds(name: str, seed: int) -> bool:
        label_of, test = drawn(name, seed, options)
        with opened(label_of, seed, options) as page:
            progress = page.label(ANSWERS, 100)
        return progress["low"] <= accuracy(textfs.load(page.folder / "model.textfs"), test) / 100 <= progress["high"]

    rows = ([name, sum(holds(name, seed) for seed in range(options.runs)), options.runs] for name in options.on)
    show("The 90% interval", ["corpus", "holds the accuracy", "runs"], rows)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=int, default=100_000, help="titles in the pile of `waits`")
    parser.add_argument("--before", type=int, default=200, help="answers before the timed ones")
    parser.add_argument("--timed", type=int, default=100)
    parser.add_argument("--on", nargs="+", default=["titles", "csl"])
    parser.add_argument("--pile", type=int, default=PILE)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=10, help="of `interval`, on each corpus")
    parser.add_argument("--jobs", type=int)


if __name__ == "__main__":
    main(__doc__, {"waits": waits, "answers": answers, "interval": interval}, add_options)
