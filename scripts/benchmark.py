"""Speed and memory of textfs beside each baseline, as ratios within one run. Run it on an otherwise idle machine."""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
from harness import FUDAN_6, TEXTFS, Run, main, run, show
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

import textfs
from textfs.selection import PaperIGISCA
from textfs.settings import ReadSettings

USUAL = (sys.executable, Path(__file__).with_name("usual_script.py"))
HEADER = ("run", "seconds", "times faster", "peak MB", "stages (seconds)")


def repeated(times: int, measure: Callable[[], Run]) -> list[Run]:
    return [measure() for _ in range(times)]


def cold(scratch: Path, *arguments: object) -> Run:
    """Run textfs with a new, empty cache, which stays in use until the next cold run."""
    os.environ["TEXTFS_CACHE_DIR"] = tempfile.mkdtemp(dir=scratch)
    return run(*TEXTFS, *arguments)


def seconds(runs: list[Run]) -> float:
    return median(one.seconds for one in runs)


def stages(runs: list[Run]) -> dict[str, float]:
    found = [json.loads(one.output)["stage_seconds"] for one in runs if '"stage_seconds"' in one.output]
    return {name: median(one[name] for one in found) for name in (found[0] if found else ())}


def row(name: str, runs: list[Run], baseline: float) -> list[str]:
    peak = median(one.megabytes for one in runs)
    parts = ", ".join(f"{stage} {time:.1f}" for stage, time in stages(runs).items())
    return [name, f"{seconds(runs):.2f}", f"{baseline / seconds(runs):.1f}", f"{peak:,.0f}" if peak else "", parts]


@cache
def usual_training(corpora: Path, scratch: Path, repeats: int) -> list[Run]:
    return repeated(repeats, lambda: run(*USUAL, "train", corpora / "fudan/train", scratch / "usual.joblib"))


def training(options: argparse.Namespace) -> None:
    corpus, scratch = options.corpora / "fudan/train", options.scratch
    train = ("train", corpus, "-o", scratch / "model.textfs", "--json")
    usual = usual_training(options.corpora, scratch, options.slow_repeats)
    audit = ("audit", corpus, "--test", options.corpora / "fudan/answer")
    runs = {
        "usual script": usual,
        "usual script, jieba in two processes": repeated(
            options.slow_repeats, lambda: run(*USUAL, "train", corpus, scratch / "two.joblib", 2)
        ),
        "`audit --test fudan/answer`": repeated(options.repeats, lambda: cold(scratch, *audit)),
        "`train`": repeated(options.repeats, lambda: cold(scratch, *train)),
    }
    for selector in ("ig", "igisca", "fsa-dfi", "sr-fs"):
        warm = [run(*TEXTFS, *train, "--selector", selector) for _ in range(options.repeats)]
        runs[f"`train --selector {selector}`, warm cache"] = warm
    show("Training on fudan/train", HEADER, (row(name, found, seconds(usual)) for name, found in runs.items()))
    ratio = seconds(runs["usual script, jieba in two processes"]) / seconds(runs["`train`"])
    print(f"\n`train` is {ratio:.1f} times faster than the script with two processes.")


def fastest(options: argparse.Namespace) -> None:
    """Against the usual script with rjieba in place of jieba."""
    corpus, answer, scratch = options.corpora / "fudan/train", options.corpora / "fudan/answer", options.scratch
    model, pipeline = scratch / "model.textfs", scratch / "fast.joblib"
    steps = {
        "Training": (("train", corpus, pipeline), ("train", corpus, "-o", model, "--json")),
        "Classifying": (("predict", answer, pipeline), ("classify", model, answer, "--format", "jsonl")),
    }
    with patch.dict("os.environ", SEGMENTER="rjieba"):
        for title, (theirs, ours) in steps.items():
            # In turns, so that a drift in the machine's speed falls on both.
            turns = [(run(*USUAL, *theirs), cold(scratch, *ours)) for _ in range(options.repeats)]
            runs = dict(zip(("script with rjieba", "textfs"), map(list, zip(*turns, strict=True)), strict=True))
            show(title, HEADER, (row(name, found, seconds(runs["script with rjieba"])) for name, found in runs.items()))
            print("\nTimes faster in each turn:", *(f"{slow.seconds / fast.seconds:.1f}" for slow, fast in turns))


def tuning(options: argparse.Namespace) -> None:
    corpus, scratch = options.corpora / "fudan/train", options.scratch
    with patch.dict("os.environ", SEGMENTER="rjieba"):
        runs = {"script with rjieba": [run(*USUAL, "train", corpus, scratch / "fast.joblib")]}
    for jobs in (2, 1):
        runs[f"--jobs {jobs}"] = [
            cold(scratch, "train", corpus, "-o", scratch / str(jobs), "--auto", "--jobs", jobs, "--json")
        ]
    show("--auto", HEADER, (row(name, found, seconds(runs["script with rjieba"])) for name, found in runs.items()))
    print(
        "\nThe models are",
        "the same." if (scratch / "1").read_bytes() == (scratch / "2").read_bytes() else "different.",
    )


def classifying(options: argparse.Namespace) -> None:
    answer, scratch = options.corpora / "fudan/answer", options.scratch
    model, pipeline = scratch / "model.textfs", scratch / "usual.joblib"
    usual_training(options.corpora, scratch, options.slow_repeats)
    run(*TEXTFS, "train", options.corpora / "fudan/train", "-o", model)
    usual = repeated(options.slow_repeats, lambda: run(*USUAL, "predict", answer, pipeline))
    ours = repeated(options.repeats, lambda: run(*TEXTFS, "classify", model, answer, "--format", "jsonl"))
    step = stages(usual)["Predicting"]
    rows = [row("usual script", usual, step), row("`classify`", ours, step)]
    show("Classifying fudan/answer, against the script's prediction step alone", HEADER, rows)
    one = min(answer.rglob("*.txt"))
    usual = repeated(3 * options.repeats, lambda: run(*USUAL, "predict", one, pipeline, watch_memory=False))
    ours = repeated(3 * options.repeats, lambda: run(*TEXTFS, "classify", model, one, watch_memory=False))
    rows = [row("usual script", usual, seconds(usual)), row("`classify`", ours, seconds(usual))]
    show("One document, from process start to answer", HEADER, rows)


class TiesVote(ClassifierMixin, BaseEstimator):
    """A plain KNN in which all neighbours that tie for tenth place vote; scikit-learn picks among them arbitrarily."""

    def fit(self, X: Any, y: np.ndarray) -> "TiesVote":
        self.rows_, self.members_ = X.toarray(), np.eye(y.max() + 1)[y]
        return self

    def predict(self, X: Any) -> np.ndarray:
        similarity = X.toarray() @ self.rows_.T
        tenth = np.partition(similarity, -10, axis=1)[:, -10, None]
        row, voter = np.nonzero(similarity >= np.maximum(tenth - 5e-7, 1e-30))
        weights = 1 / np.maximum(1 - similarity[row, voter], 1e-6)
        return (sparse.csr_array((weights, (row, voter)), similarity.shape) @ self.members_).argmax(axis=1)


def searching(options: argparse.Namespace) -> None:
    data = textfs.vectorize(options.corpora / "fudan/train", features="words", read=ReadSettings(classes=FUDAN_6))
    refitted = {
        "nb": MultinomialNB(alpha=0.01),
        "knn": KNeighborsClassifier(10, weights="distance", metric="cosine", algorithm="brute"),
    }

    def timed(fitness: Any, repeats: int) -> tuple[float, PaperIGISCA]:
        search, times = PaperIGISCA(k=None, pool=1300, fitness=fitness, n_jobs=-1), []
        for _ in range(repeats):
            started = time.perf_counter()
            search.fit(data.X, data.y)
            times.append(time.perf_counter() - started)
        return median(times), search

    def compared(name: str) -> list[object]:
        (slow_time, slow), (fast_time, fast) = timed(refitted[name], options.slow_repeats), timed(name, options.repeats)
        times = f"{slow_time:.1f}", f"{fast_time:.2f}", f"{slow_time / fast_time:.1f}"
        agreement = [f"{slow.convergence_[-1]:.5f}", f"{fast.convergence_[-1]:.5f}"]
        if name == "knn":
            slow = timed(TiesVote(), 1)[1]
        scored = ~np.isnan(fast.accuracies_)
        equal = f"{np.sum(slow.accuracies_ == fast.accuracies_):,} of {scored.sum():,}"
        same = np.array_equal(slow.convergence_, fast.convergence_) and set(slow.selected_) == set(fast.selected_)
        return [name, *times, *agreement, equal, same]

    header = ["fitness", "refit, s", "textfs, s", "times faster", "refit's best fitness", "textfs's"]
    header += ["equal accuracies, under one rule for ties", "same convergence and subset"]
    show("igisca-paper on Fudan-6, pool 1,300", header, map(compared, refitted))


def recombined(source: Path, target: Path, copies: int) -> Path:
    """For every other document, `copies` new ones of as many lines, drawn five at a time from its class."""
    rng = random.Random(0)
    for folder in sorted(path for path in source.iterdir() if path.is_dir()):
        documents = [file.read_text(encoding="utf-8").split("\n") for file in sorted(folder.glob("*.txt"))[::2]]
        passages = ["\n".join(lines[start : start + 5]) for lines in documents for start in range(0, len(lines), 5)]
        (target / folder.name).mkdir(parents=True)
        for number, lines in enumerate(documents * copies):
            text = "\n".join(rng.choices(passages, k=max(2, round(len(lines) / 5))))
            (target / folder.name / f"{number}.txt").write_text(text, encoding="utf-8")
    return target


def scaling(options: argparse.Namespace) -> None:
    scratch, results = options.scratch, {}
    for copies, repeats in ((1, options.repeats), (10, options.slow_repeats)):
        corpus = recombined(options.corpora / "fudan/train", scratch / f"x{copies}", copies)
        train = ("train", corpus, "-o", scratch / f"x{copies}.textfs", "--json")
        classify = ("classify", scratch / "x1.textfs", corpus, "--format", "jsonl")
        results["train", copies] = [cold(scratch, *train) for _ in range(repeats)]
        results["classify", copies] = [run(*TEXTFS, *classify) for _ in range(repeats)]

    def growth(command: str) -> list[str]:
        small, large = (results[command, copies] for copies in (1, 10))
        memory = [median(one.megabytes for one in runs) for runs in (small, large)]
        figures = seconds(small), seconds(large), seconds(large) / seconds(small), *memory, memory[1] / memory[0]
        return [command, *(f"{figure:,.0f}" if figure > 100 else f"{figure:.2f}" for figure in figures)]

    header = ("command", "1x, s", "10x, s", "ratio", "1x, MB", "10x, MB", "ratio")
    show("Ten times the documents, recombined from half of fudan/train", header, map(growth, ("train", "classify")))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeats", type=int, default=3, help="runs per median")
    parser.add_argument("--slow-repeats", type=int, default=1, help="runs per median for those that take minutes")


if __name__ == "__main__":
    main(
        __doc__,
        {
            "fastest": fastest,
            "auto": tuning,
            "train": training,
            "classify": classifying,
            "search": searching,
            "scale": scaling,
        },
        add_options,
    )
