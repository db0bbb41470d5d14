"""How often `compare` tells two selectors apart, on simulated corpora where the truth is known.

Each run draws new documents of two classes, and scores naive Bayes on five folds. All terms are equally telling, so two
selectors that keep as many are equally good.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from harness import show
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from textfs.experiments.cells import run_cells
from textfs.experiments.comparison import Comparison
from textfs.experiments.corpora import ScoredDataset
from textfs.runtime.workers import Workers
from textfs.selection import information_gain, selector_name
from textfs.settings import RunSettings, TrainSettings
from textfs.training.dataset import Split

TERMS = np.arange(120)


def within_half(X: sparse.csr_array, y: np.ndarray, half: int) -> np.ndarray:
    return information_gain(X, y) * (2 * TERMS // len(TERMS) == half)


def run(documents: int, kind: str, sizes: tuple[int, int], seed: int) -> tuple[float, bool]:
    """The second selector's lead, and whether one of the two was called worse."""
    rng, y = np.random.default_rng(seed), np.arange(documents) % 2
    # With lots, only every third term tells, so that some draws are much better than others.
    lift = 0.4 * (TERMS % 3 == 0) if kind == "lots" else 0.2
    counts = rng.poisson(0.25 + lift * (y[:, None] == TERMS % 2)).astype(np.float32)
    splits = [Split(*each) for each in StratifiedKFold(5).split(y, y)]
    scored = [np.arange(len(split.test)) for split in splits]
    data = ScoredDataset(TERMS, ["a", "b"], sparse.csr_array(counts), y, splits, scored=scored, far=scored)
    selectors: dict[str, list[Callable[..., np.ndarray]]] = {
        "lots": [lambda X, y: rng.random(X.shape[1])] * 2,
        "halves": [partial(within_half, half=half) for half in (0, 1)],
        "ig": [information_gain] * 2,
    }
    settings = [
        TrainSettings(selector_name(selector, name), size, classifier="nb")
        for selector, name, size in zip(selectors[kind], ("one", "other"), sizes, strict=True)
    ]
    with Workers(RunSettings(jobs=1, cache=False)) as workers:
        result = Comparison(data, *run_cells(data, [[(split, one) for split in range(5)] for one in settings], workers))
    first, second = (np.mean(series.split_accuracies()) for series in result.series)
    return float(second - first), any(row["verdict"] == "worse" for row in result.against_best(result.series))


def line(name: str, documents: int, kind: str, sizes: tuple[int, int], runs: int) -> list[str]:
    lead, called = 100 * np.mean([run(documents, kind, sizes, seed) for seed in range(runs)], axis=0)
    return [name, f"{documents:,}", f"{lead:.1f}", f"{called:.1f}%"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    cases = [
        ("Equal: both draw lots", 200, "lots", (30, 30)),
        ("Equal: both draw lots", 2000, "lots", (30, 30)),
        ("Equal: `ig` on either half of the terms", 200, "halves", (30, 30)),
        ("Equal: `ig` on either half of the terms", 2000, "halves", (30, 30)),
        ("Unequal: `ig` with 30 and with 39 terms", 2000, "ig", (30, 39)),
    ]
    header = "selectors", "documents", "mean gap", "called different"
    show("Verdicts on five folds", header, (line(*case, runs) for case in cases))
