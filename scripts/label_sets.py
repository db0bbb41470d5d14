"""Several labels: textfs beside one class-balanced SVM a label, on all words and character 1- and 2-grams."""

import argparse
import csv
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import main, show, textfs_json
from peers import normalized, words_of
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import textfs

Rows = list[tuple[str, list[str]]]


def corpora(root: Path) -> Iterator[tuple[str, Rows, Rows]]:
    def duee(part: str) -> Rows:
        with (root / "duee" / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            return [(row["content"], row["label"].split("|")) for row in csv.DictReader(file)]

    def remarks(part: str) -> Rows:
        lines = (root / "remarks" / f"{part}.tsv").read_text(encoding="utf-8").splitlines()
        return [(text, labels.split()) for text, _, labels in (line.rpartition("\t") for line in lines)]

    yield "duee", (train := duee("train")), (test := duee("test"))
    kept = set(sorted({label for _, labels in train for label in labels})[::2])
    train, test = ([(text, list(kept.intersection(labels))) for text, labels in rows] for rows in (train, test))
    yield "duee, every other label", train, test
    yield "remarks", remarks("train"), remarks("test")


def peer(train: Rows, test: Rows) -> tuple[list[Any], float]:
    """Its answers and training time. It gives at least one label if every training text has one."""
    started, binarizer = time.perf_counter(), MultiLabelBinarizer()
    vectorizers = [
        TfidfVectorizer(preprocessor=words_of, token_pattern=r"\S+", sublinear_tf=True),
        TfidfVectorizer(analyzer="char", ngram_range=(1, 2), preprocessor=normalized, sublinear_tf=True),
    ]
    y = binarizer.fit_transform(labels for _, labels in train)
    X = sparse.hstack([each.fit_transform(text for text, _ in train) for each in vectorizers], format="csr")
    svm = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0)).fit(X, y)
    seconds = time.perf_counter() - started
    scores = svm.decision_function(sparse.hstack([each.transform(text for text, _ in test) for each in vectorizers]))
    best = scores == scores.max(axis=1, keepdims=True)
    return binarizer.inverse_transform((scores > 0) | (best & y.any(axis=1).all())), seconds


def board(options: argparse.Namespace) -> None:
    path, model = options.scratch / "train.csv", options.scratch / "model.textfs"

    def row(name: str, entry: str, test: Rows, answers: list[Any], seconds: float) -> list[str]:
        binarizer = MultiLabelBinarizer().fit([labels for _, labels in test] + answers)
        truth, given = binarizer.transform(labels for _, labels in test), binarizer.transform(answers)
        present = np.flatnonzero(truth.any(axis=0))
        f1 = f1_score(truth, given, average="micro"), f1_score(truth, given, labels=present, average="macro")
        exact = (truth == given).all(axis=1)[truth.sum(axis=1) > 1].mean()
        return [name, entry, " / ".join(f"{100 * each:.1f}" for each in f1), f"{100 * exact:.0f}", f"{seconds:.0f}"]

    def rows() -> Iterator[list[str]]:
        for name, train, test in corpora(options.corpora):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("text", "label"), *((text, "|".join(labels)) for text, labels in train)])
            yield row(name, "peer", test, *peer(train, test))
            for flags in ["", *["--auto --terms 10000"] * (name == "duee" and options.auto)]:
                started = time.perf_counter()
                facts = textfs_json("train", path, "-o", model, "--label-separator", "|", *flags.split())
                seconds, answers = time.perf_counter() - started, textfs.load(model).predict(text for text, _ in test)
                yield row(name, f"{flags or 'defaults'}, {facts['terms']:,} terms", test, answers, seconds)

    show("Label sets", ("corpus", "model", "micro / macro-F1", "% exact, of texts with several", "seconds"), rows())


if __name__ == "__main__":
    main(__doc__, {"board": board}, lambda parser: parser.add_argument("--auto", action="store_true"))
