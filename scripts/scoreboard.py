"""textfs beside the usual script on eleven corpora: `scoreboard.py CORPORA [--flags='--auto']`.

The peer is a class-balanced linear SVM on all words and character 1- and 2-grams. Its scores are kept in
peer_scores.json, and one that is missing there is measured and added. No answer counts as wrong.
"""

import argparse
import csv
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from harness import main, pair, scores, show, textfs_json

from textfs.corpus import open_corpus

PEER_SCORES = Path(__file__).with_name("peer_scores.json")
FEW = ("train_few_all.json", "test_public.json")
CORPORA = {
    "fudan": ("fudan", "train", "answer"),
    "thucnews": ("thucnews", "train", "test"),
    "csl": ("csl", "train.tsv", "test.tsv"),
    "titles": ("titles", "dev.txt", "test.txt"),
    "tnews": ("tnews", *FEW),
    "tnews-full": ("tnews-full", "train.tsv", "dev.tsv"),
    "waimai": ("waimai", "waimai_10k.csv", None),
    "chnsenti": ("chnsenti", "train.tsv", "test.tsv"),
    **{name: (f"fewclue/{name}", *FEW) for name in ("eprstmt", "csldcp", "iflytek")},
}


def parts(name: str, options: argparse.Namespace) -> tuple[Path, Path]:
    """The training and test parts. Where there is no test part, it is every fifth row."""
    folder, train, test = CORPORA[name]
    folder = options.corpora / folder
    if test:
        return folder / train, folder / test
    rows = [(document.label, document.content) for document in open_corpus(folder / train)]
    paths = options.scratch / "train.csv", options.scratch / "test.csv"
    for path, is_test in zip(paths, (False, True), strict=True):
        with path.open("w", encoding="utf-8", newline="") as file:
            half = [row for number, row in enumerate(rows, 1) if (number % 5 == 0) == is_test]
            csv.writer(file).writerows([("label", "text"), *half])
    return paths


def peer(name: str, train_path: Path, test_path: Path, vectors: str | None = None) -> dict[str, float]:
    entry = f"{name} with {vectors}" if vectors else name
    known = json.loads(PEER_SCORES.read_text(encoding="utf-8")) if PEER_SCORES.exists() else {}
    if entry not in known:
        from peers import read, svm_peers, unseen

        train, test = read(train_path), read(test_path)
        *_, (_, predicted, _) = svm_peers(train, test, vectors)
        rows = unseen(train, test) if name == "fudan" else slice(None)
        known[entry] = {
            key: round(value, 4) for key, value in scores(np.array(test.labels)[rows], predicted[rows]).items()
        }
        PEER_SCORES.write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")
    return known[entry]


def board(options: argparse.Namespace) -> None:
    gaps, model = [], options.scratch / "model.textfs"

    def rows() -> Iterator[list[Any]]:
        for name in options.on:
            (train, test), started = parts(name, options), time.perf_counter()
            trained = textfs_json("train", train, "-o", model, *options.flags.split())
            seconds, tested = time.perf_counter() - started, textfs_json("evaluate", model, test)
            ours, theirs = tested["unseen"] if name == "fudan" else tested, peer(name, train, test)
            gaps.append(100 * (theirs["accuracy"] - ours["accuracy"]))
            yield [
                name, pair(ours), pair(theirs), f"{gaps[-1]:.1f}", f"{tested['unanswered'] / tested['documents']:.2%}",
                f"{tested['calibration_error']:.3f}", f"{trained['terms']:,}", f"{trained['bytes'] / 1000:,.0f}",
                f"{seconds:.0f}", *[f"{trained['selector']}, {trained['classifier']}"] * ("auto" in trained),
            ]  # fmt: skip
            if name == "fudan" and (bodies := options.corpora / "fudan-body").is_dir():
                yield ["fudan-body", pair(textfs_json("evaluate", model, bodies))]

    header = ["corpus", "textfs", "peer", "gap", "unanswered", "calibration error", "terms", "KB", "seconds"]
    show(
        f"{options.flags or 'Defaults'}: accuracy / macro-F1", header + ["choice"] * ("--auto" in options.flags), rows()
    )
    print(f"\nThe mean gap is {mean(gaps):.2f} points, and the widest {max(gaps):.1f}.")


def with_vectors(options: argparse.Namespace) -> None:
    """The fair peer of `--vectors` also has each document's mean vector."""
    if "--vectors" in (flags := options.flags.split()):
        source = flags[flags.index("--vectors") + 1]
        rows = ([name, pair(peer(name, *parts(name, options), source))] for name in options.on)
        show(f"The peer with {source}", ["corpus", "accuracy / macro-F1"], rows)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--flags", default="", help="options for `textfs train`")
    parser.add_argument("--on", nargs="+", choices=CORPORA, default=list(CORPORA))


if __name__ == "__main__":
    main(__doc__, {"board": board, "peer": with_vectors}, add_options)
