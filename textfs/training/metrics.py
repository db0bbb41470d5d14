"""Scores of predictions. Classes are numbers from 0, and a negative prediction is no answer, which is wrong."""

from typing import NamedTuple

import numpy as np


class ClassScores(NamedTuple):
    """One entry per class in each array."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    support: np.ndarray


def class_scores(truth: np.ndarray, predicted: np.ndarray, classes: int) -> ClassScores:
    right = np.bincount(truth[truth == predicted], minlength=classes)
    support = np.bincount(truth, minlength=classes)
    claimed = np.bincount(predicted[predicted >= 0], minlength=classes)
    ratios = (right / np.maximum(whole, 0.5) for whole in (claimed, support, (claimed + support) / 2))
    precision, recall, f1 = ratios
    return ClassScores(precision, recall, f1, support)


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 of the classes that occur in `truth`."""
    scores = class_scores(truth, predicted, max(truth.max(), predicted.max()) + 1)
    return float(scores.f1[scores.support > 0].mean())


MEASURES = {"accuracy": accuracy, "macro_f1": macro_f1}


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy over bins of equal width."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(place, confidence - right)).sum() / len(confidence))


def paired_error(right: np.ndarray, other_right: np.ndarray) -> float:
    """The standard error of the difference between two accuracies on the same documents."""
    return float(np.std(right.astype(float) - other_right) / np.sqrt(len(right)))
