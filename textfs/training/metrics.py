"""Scores of predictions. Classes are numbers from 0, and a negative prediction is no answer, which is wrong.

Label sets are rows of 0 and 1, and no answer is a negative row.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class ClassScores(NamedTuple):
    """One entry per class in each array."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    support: np.ndarray


def is_right(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """For each document. A label set must be exact."""
    return truth == predicted if truth.ndim == 1 else np.all(truth == predicted, axis=1)


def is_unanswered(predicted: np.ndarray) -> np.ndarray:
    return (predicted if predicted.ndim == 1 else predicted[:, 0]) < 0


def label_matrix(y: np.ndarray, classes: int) -> np.ndarray:
    """(documents, classes): whether each document has, or was given, each label."""
    return y > 0 if y.ndim == 2 else y[:, None] == np.arange(classes)


def _tallies(truth: np.ndarray, predicted: np.ndarray, classes: int = 0) -> list[np.ndarray]:
    """For each class, how often it was rightly given, was true, and was given."""
    if truth.ndim == 2:
        return [np.sum(each > 0, axis=0) for each in (truth * predicted, truth, predicted)]
    return [
        np.bincount(each, minlength=classes) for each in (truth[truth == predicted], truth, predicted[predicted >= 0])
    ]


def class_scores(truth: np.ndarray, predicted: np.ndarray, classes: int) -> ClassScores:
    right, support, claimed = _tallies(truth, predicted, classes)
    precision, recall, f1 = right / np.maximum([claimed, support, (claimed + support) / 2], 0.5)
    return ClassScores(precision, recall, f1, support)


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(is_right(truth, predicted)))


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 of the classes that occur in `truth`."""
    scores = class_scores(truth, predicted, max(truth.max(), predicted.max()) + 1)
    return float(scores.f1[scores.support > 0].sum() / max(1, np.count_nonzero(scores.support)))


def micro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    right, support, claimed = (int(tally.sum()) for tally in _tallies(truth, predicted))
    return 2 * right / max(1, support + claimed)


NAMES = {"accuracy": "accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}


def measures(truth: np.ndarray) -> dict[str, Callable[[np.ndarray, np.ndarray], float]]:
    """Those that suit this kind of labels."""
    return {"accuracy": accuracy, **({"micro_f1": micro_f1} if truth.ndim == 2 else {}), "macro_f1": macro_f1}


def scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """Each of the `measures`, or None if there are no documents."""
    return {name: measure(truth, predicted) if len(truth) else None for name, measure in measures(truth).items()}


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy over bins of equal width."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(place, confidence - right)).sum() / len(confidence))


def paired_error(right: np.ndarray, other_right: np.ndarray) -> float:
    """The standard error of the difference between two accuracies on the same documents."""
    return float(np.std(right.astype(float) - other_right) / np.sqrt(len(right)))
