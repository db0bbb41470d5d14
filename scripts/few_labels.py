"""A few labelled texts a class, and up to 10,000 others of the training part as the pile: `few_labels.py CORPORA`.

Accuracy on the test part, as the mean of the draws. With --teacher, that encoder under logistic regression is the peer.
"""

import argparse
import random
import warnings
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean
from typing import Any

from harness import main, show
from scoreboard import CORPORA, parts
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import textfs
from textfs.corpus import open_corpus
from textfs.runtime.cache import Cache
from textfs.text.batches import decoded
from textfs.text.normalizing import normalize
from textfs.training.encoding import embed, excerpt, load_encoder

PILE = 10_000
Rows = list[tuple[str, str]]


def draw(rows: Rows, each: int, seed: int) -> tuple[Rows, list[str]]:
    """The pile is the same from draw to draw, but for the texts that get their labels."""
    classes = defaultdict(list)
    for row in rows:
        classes[row[1]].append(row)
    rng = random.Random(seed)
    labelled = [row for members in classes.values() for row in rng.sample(members, min(each, len(members)))]
    taken = {text for text, _ in labelled}
    return labelled, [text for text, _ in random.Random(0).sample(rows, len(rows)) if text not in taken][:PILE]


def accuracies(labelled: Rows, pile: list[str], test: Rows, encoder: Any, jobs: int | None) -> list[float]:
    (texts, labels), (asked, truth) = zip(*labelled, strict=True), zip(*test, strict=True)
    # Given the test part, training takes its texts out of the pile.
    ways = [{}, {"unlabelled": pile}, *[{"unlabelled": pile, "teacher": encoder}] * bool(encoder)]
    found = [textfs.train(texts, labels, test=test, jobs=jobs, **way).test.headline()["accuracy"] for way in ways]
    if encoder:
        X, X_test = (embed(encoder, [excerpt(normalize(text)) for text in part], Cache()) for part in (texts, asked))
        peer = make_pipeline(StandardScaler(), LogisticRegressionCV(Cs=(0.003, 0.03, 0.3), cv=3, max_iter=500))
        found.append(peer.fit(X, labels).score(X_test, truth))
    return found


def board(options: argparse.Namespace) -> None:
    encoder = options.teacher and load_encoder(options.teacher)
    warnings.simplefilter("ignore")

    def rows() -> Iterator[list[Any]]:
        for name in options.on:
            train, test = (
                [(decoded(each, None)[0], each.label) for each in open_corpus(part)] for part in parts(name, options)
            )
            for each in options.labels:
                draws = [
                    accuracies(*draw(train, each, seed), test, encoder, options.jobs) for seed in range(options.draws)
                ]
                yield [name, each, *(f"{100 * mean(column):.1f}" for column in zip(*draws, strict=True))]

    header = ["corpus", "labels a class", "labels alone", "with the pile"]
    show("Few labels", header + ["and the teacher", "encoder and logistic regression"] * bool(encoder), rows())


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--teacher")
    parser.add_argument("--on", nargs="+", choices=CORPORA, default=["titles", "tnews-full", "csl"])
    parser.add_argument("--labels", nargs="+", type=int, default=[10, 100])
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--jobs", type=int)


if __name__ == "__main__":
    main(__doc__, {"board": board}, add_options)
