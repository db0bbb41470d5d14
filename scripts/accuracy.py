"""Held-out scores of the textbook pipeline, calibration, and the checks that need the real corpora."""

import argparse
import subprocess
from dataclasses import replace
from statistics import mean
from typing import Any

import numpy as np
import opencc
from harness import FUDAN_6, TEXTFS, main, pair, show, textfs_json

import textfs
from textfs.corpus import decode, open_corpus
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings, TrainSettings
from textfs.text.counting import count_corpus
from textfs.training.calibrating import fit_calibration
from textfs.training.folds import learnable
from textfs.training.held_out import out_of_fold

SPLITS = {"fudan": ("fudan/train", "fudan/answer"), "thucnews": ("thucnews/train", "thucnews/test")}
TEXTBOOK = ("--features", "words", "--classifier", "nb", "--selector", "igisca")


def trained(options: argparse.Namespace, corpus: str, flags: str) -> dict[str, Any]:
    """What `train --json` prints, with what `evaluate --json` prints under "test"."""
    (train, test), model = (options.corpora / part for part in SPLITS[corpus]), options.scratch / "model.textfs"
    words = [*TEXTBOOK, *flags.split()]
    classes = words[-2:] if "--classes" in words else []
    return textfs_json("train", train, "-o", model, *words) | {"test": textfs_json("evaluate", model, test, *classes)}


def commands(options: argparse.Namespace) -> None:
    classifiers = ["", "--classifier knn", "--classifier svm"]
    flags = {
        "fudan": [*classifiers, "--selector ig", "--selector ig --terms 200", "--selector fsa-dfi --terms 200"],
        "thucnews": [*classifiers, "--selector ig --terms 500", "--selector sr-fs --terms 500"],
    }

    def row(corpus: str, flags: str) -> list[object]:
        result = trained(options, corpus, flags)
        test = result["test"]
        size, error = f"{result['bytes'] / 1000:,.0f}", f"{test['calibration_error']:.3f}"
        documents = f"{test['unseen']['documents']:,}"
        return [corpus, flags or "none", result["terms"], documents, pair(test["unseen"]), pair(test), error, size]

    header = ("corpus", "options", "terms", "unseen documents", "unseen", "all", "calibration error", "KB")
    show("Accuracy / macro-F1", header, (row(corpus, one) for corpus in flags for one in flags[corpus]))


def paper_claim(options: argparse.Namespace) -> None:
    classes = f"--classes {','.join(FUDAN_6)}"
    runs = ["--selector ig --terms 1300", *(f"--pool 1300 --terms 650 --seed {seed}" for seed in range(3))]
    results = [trained(options, "fudan", f"{flags} {classes}")["test"]["unseen"] for flags in runs]
    show("Fudan-6, unseen documents", ("options", "accuracy / macro-F1"), zip(runs, map(pair, results), strict=True))
    gain = mean(result["accuracy"] for result in results[1:]) - results[0]["accuracy"]
    print(f"\nThe mean of the searches is {100 * gain:+.2f} points from ig.")


def traditional(options: argparse.Namespace) -> None:
    convert, converted = opencc.OpenCC("s2t").convert, options.scratch / "traditional"
    for number, document in enumerate(open_corpus(options.corpora / "thucnews/test")):
        (converted / document.label).mkdir(parents=True, exist_ok=True)
        text = convert(decode(document.content).text)
        (converted / document.label / f"{number}.txt").write_text(text, encoding="utf-8")

    def row(flags: str) -> list[str]:
        simplified = trained(options, "thucnews", flags)["test"]
        after = textfs_json("evaluate", options.scratch / "model.textfs", converted)
        return [flags or "none", pair(simplified), pair(after)]

    show("thucnews", ("options", "simplified test", "traditional test"), map(row, ("", "--simplify")))


def engines(options: argparse.Namespace) -> None:
    fast, slow = (
        textfs.vectorize(
            options.corpora / "fudan/answer", features="words", min_df=1, stopwords="none", segmenter=segmenter
        )
        for segmenter in ("fast", "jieba")
    )
    odd = set(fast.terms) ^ set(slow.terms)
    print(f"\nfudan/answer: {len(fast.terms):,} terms, of which {len(odd)} come from one engine only.")
    if not odd:
        # Weights would overstate it: one changed IDF moves every weight of every document with that term.
        documents, terms = (fast.X.sign() != slow.X.sign()).nonzero()
        print(f"The terms of {len(set(documents))} documents differ, in: {sorted({fast.terms[t] for t in terms})}")


def calibration(options: argparse.Namespace) -> None:
    """The same model, calibrated with the stand-in and with the search itself."""

    def row(name: str, train: str, test: str) -> list[str]:
        model = textfs.train(options.corpora / train, terms=1000)
        with Workers(RunSettings()) as workers:
            documents = learnable(count_corpus(open_corpus(options.corpora / train), model.text, workers)[0])
        y = np.unique(documents.labels, return_inverse=True)[1]
        _, rows, scores = out_of_fold(documents, y, TrainSettings(terms=1000), 5, "Calibrating", 3000)
        models = model, replace(model, calibration=fit_calibration(scores, y[rows]))
        results = (textfs.evaluate(each, options.corpora / test).to_dict() for each in models)
        return [name, *(f"{result['calibration_error']:.3f}" for result in results)]

    splits = SPLITS | {name: (f"{name}/train.tsv", f"{name}/test.tsv") for name in ("csl", "chnsenti")}
    show("Calibration error", ("corpus", "stand-in", "the search"), (row(name, *splits[name]) for name in splits))


def errors(options: argparse.Namespace) -> None:
    scratch, model = options.scratch, options.scratch / "model.textfs"
    for corpus, labels, text in (("one-class", "a", "足球比赛"), ("no-terms", "ab", "的 了")):
        for label in labels:
            (scratch / corpus / label).mkdir(parents=True)
            (scratch / corpus / label / "1.txt").write_text(text, encoding="utf-8")
    trained(options, "thucnews", "--selector ig")
    whole = model.read_bytes()
    (scratch / "truncated.textfs").write_bytes(whole[: len(whole) // 2])
    (scratch / "foreign.textfs").write_text("some notes", encoding="utf-8")
    failing = [("train", corpus, "-o", model.name) for corpus in ("missing", "one-class", "no-terms")]
    failing += [("info", "truncated.textfs"), ("info", "foreign.textfs")]
    results = [subprocess.run([*TEXTFS, *words], cwd=scratch, capture_output=True, check=False) for words in failing]
    rows = zip(
        map(" ".join, failing), ((one.returncode, one.stderr.decode().splitlines()[-1]) for one in results), strict=True
    )
    show("Errors", ("command", "status", "message"), ((name, *outcome) for name, outcome in rows))
    print(f"\nThe model that they would have replaced is intact: {model.read_bytes() == whole}")


if __name__ == "__main__":
    parts = {"commands": commands, "claim": paper_claim, "script": traditional, "engines": engines, "errors": errors}
    main(__doc__, parts | {"calibration": calibration})
