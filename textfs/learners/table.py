"""The classifiers: a row and a file for each. The file's `fit` takes examples with unit rows, and keeps only arrays."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.model.blocks import LinearScorer, Scorer
from textfs.option import require_choice
from textfs.progress import stage
from textfs.settings import TrainSettings

if TYPE_CHECKING:
    from textfs.learners.examples import Examples


class Classifier(NamedTuple):
    """It reads the settings `parameters`, and `--auto` walks the first along `grid`.

    A search judges a small vocabulary by the `fitness` of that name. `cost` is that of a fit, in SVMs.
    Unless it `takes_sets`, it is fitted to each label of a set in turn, and must then be linear.
    """

    file: str
    parameters: tuple[str, ...]
    grid: tuple[float, ...]
    fitness: str = "ridge"
    cost: float = 1
    takes_sets: bool = False


_SMOOTHINGS = (0.2, 0.6, 2.0, 6.0, 20.0)
_COSTS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
CLASSIFIERS = {
    "weighted-nb": Classifier("weighted_bayes", ("smoothing", "svm_c"), _SMOOTHINGS, "ridge", 0.6),
    "nb": Classifier("naive_bayes", ("nb_alpha",), (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0), "nb", 0.02),
    "knn": Classifier("neighbors", ("neighbors", "vote_balance"), (1, 3, 5, 10, 20, 40, 80), "knn", 0, takes_sets=True),
    "svm": Classifier("svm", ("svm_c",), _COSTS, "svm", 1, takes_sets=True),
    "nb-svm": Classifier("bayes_svm", ("svm_c",), _COSTS, "svm", 2),
}


def classifier_of(settings: TrainSettings) -> Classifier:
    require_choice("classifier", settings.classifier, CLASSIFIERS)
    return CLASSIFIERS[settings.classifier]


def fit_scorer(examples: Examples, settings: TrainSettings) -> Scorer:
    """For label sets, a score above 0 speaks for the label."""
    classifier = classifier_of(settings)
    fit = import_module(f"textfs.learners.{classifier.file}").fit
    if not examples.is_sets or classifier.takes_sets:
        return fit(examples, settings)
    X, y = examples.X, examples.y
    weights, bias = np.zeros((X.shape[1], y.shape[1]), np.float32), np.where(y.any(axis=0), 1, -1).astype(np.float32)
    with stage("Fitting each label", y.shape[1]) as progress:
        for label in np.flatnonzero(y.any(axis=0) & ~y.all(axis=0)):
            pair = fit(replace(examples.of(X, y[:, label]), weights=examples.weights), settings)
            weights[:, label], bias[label] = pair.weights @ [-0.5, 0.5], pair.bias @ [-0.5, 0.5]
            progress.advance()
    return LinearScorer(weights, bias)
