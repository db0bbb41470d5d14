"""Few labels, or none: `few_labels.py CORPORA --vectors zh_core_web_md`.

Accuracy on the test part, as the mean of the draws. The pile is up to 10,000 texts of the training part. Each peer has
the same labels or keywords, the same vectors and the same pile, and teaches itself for a few rounds.
"""

import argparse
import csv
import random
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from harness import main, show
from peers import Half, Vectors
from scoreboard import CORPORA, parts
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import textfs
from textfs.corpus import open_corpus
from textfs.text.batches import decoded

PILE = 10_000
KEYWORDS = Path(__file__).parents[1] / "tests" / "training" / "titles-keywords.csv"
Rows = list[tuple[str, str]]


def halves(name: str, options: argparse.Namespace) -> list[Rows]:
    return [[(decoded(each, None)[0], each.label) for each in open_corpus(part)] for part in parts(name, options)]


def draw(rows: Rows, each: int, seed: int) -> tuple[Rows, list[str]]:
    """The pile is the same from draw to draw, but for the texts that get their labels."""
    classes = defaultdict(list)
    for row in rows:
        classes[row[1]].append(row)
    rng = random.Random(seed)
    labelled = [row for members in classes.values() for row in rng.sample(members, min(each, len(members)))]
    taken = {text for text, _ in labelled}
    return labelled, [text for text, _ in random.Random(0).sample(rows, len(rows)) if text not in taken][:PILE]


def accuracy(model: textfs.Model, test: Rows) -> float:
    return 100 * mean(map(str.__eq__, map(str, model.predict(text for text, _ in test)), (label for _, label in test)))


@cache
def vectors_of(source: str) -> Vectors:
    return Vectors(source)


def self_taught(labelled: Rows, pile: list[str], test: Rows, source: str) -> float:
    """Logistic regression on mean vectors, which three times learns from the surer half of each class of the pile."""
    (texts, labels), (asked, truth) = zip(*labelled, strict=True), zip(*test, strict=True)
    X, others, X_test = (vectors_of(source).means(Half(list(each), [])) for each in (texts, pile, asked))
    X, others, X_test = (normalize(each - others.mean(axis=0)) for each in (X, others, X_test))
    peer = LogisticRegression(max_iter=300).fit(X, labels)
    for _ in range(3):
        guesses, chances = peer.predict(others), peer.predict_proba(others).max(axis=1)
        sure = chances >= np.vectorize({each: np.median(chances[guesses == each]) for each in set(guesses)}.get)(
            guesses
        )
        peer.fit(np.vstack([X, others[sure]]), [*labels, *guesses[sure]])
    return 100 * peer.score(X_test, truth)


def table(title: str, header: list[str], rows: Iterator[tuple[Any, list[list[float]]]]) -> None:
    """Each row is its first cell, and the figures of each draw."""
    with warnings.catch_warnings(action="ignore"):
        cells = ([first, *(f"{mean(each):.1f}" for each in zip(*draws, strict=True))] for first, draws in rows)
        show(title, header, cells)


def labels(options: argparse.Namespace) -> None:
    def once(train: Rows, test: Rows, seed: int) -> list[float]:
        labelled, pile = draw(train, options.labels, seed)
        pile = [text for text in pile if text not in asked]
        ways = [{}, {"unlabelled": pile}]
        ways += [way | {"vectors": options.vectors} for way in ways]
        ways += [{"unlabelled": pile, "teacher": options.teacher}] * bool(options.teacher)
        found = [accuracy(textfs.train(labelled, jobs=options.jobs, **way), test) for way in ways]
        return [*found, self_taught(labelled, pile, test, options.vectors)]

    def rows() -> Iterator[tuple[str, list[list[float]]]]:
        for name in options.on:
            train, test = halves(name, options)
            asked.update(text for text, _ in test)
            yield name, [once(train, test, seed) for seed in range(options.draws)]

    asked = set[str]()
    header = ["corpus", "alone", "pile", "vectors", "vectors and pile", *["teacher and pile"] * bool(options.teacher)]
    table(f"{options.labels} labels a class", [*header, "peer"], rows())


def keywords(options: argparse.Namespace) -> None:
    train, test = halves("titles", options)
    pile = sorted({text for text, _ in train} - {text for text, _ in test})
    listed = [(row["term"], row["label"]) for row in csv.DictReader(KEYWORDS.read_text(encoding="utf-8").splitlines())]
    found = [100 * mean(next((own for term, own in listed if term in text), None) == label for text, label in test)]
    for vectors in (None, options.vectors):
        found.append(accuracy(textfs.train(rules=KEYWORDS, unlabelled=pile, vectors=vectors, jobs=options.jobs), test))
    found.append(self_taught(listed, pile, test, options.vectors))
    table("Keywords alone", ["corpus", "matching", "pile", "vectors and pile", "peer"], iter([("titles", [found])]))


def suggested(options: argparse.Namespace) -> None:
    """A round is ten texts a class. Random texts are drawn from the same pile, with no regard to their classes."""
    way = {"vectors": options.vectors, "jobs": options.jobs}

    def once(train: Rows, test: Rows, seed: int) -> list[float]:
        label_of = dict(random.Random(seed).sample(train, min(len(train), PILE)))
        pile, count = list(label_of), 10 * len({label for _, label in train})
        picked, model, found = [], None, []
        for round in range(1, 4):
            picked += textfs.suggest(pile, n=count, model=model, seed=seed, **way).texts
            model = textfs.train(picked, [label_of[text] for text in picked], **way)
            if round != 2:
                found += [
                    accuracy(textfs.train(list(label_of.items())[: len(picked)], **way), test),
                    accuracy(model, test),
                ]
        return found

    rows = ((name, [once(*halves(name, options), seed) for seed in range(options.draws)]) for name in options.on)
    table("Which texts to label", ["corpus", "random", "one round", "three times as many", "three rounds"], rows)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vectors", default="zh_core_web_md")
    parser.add_argument("--teacher")
    parser.add_argument("--on", nargs="+", choices=CORPORA, default=["titles", "tnews-full", "csl"])
    parser.add_argument("--labels", type=int, default=10)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--jobs", type=int)


if __name__ == "__main__":
    main(__doc__, {"labels": labels, "keywords": keywords, "suggest": suggested}, add_options)
