"""`nb`: multinomial naive Bayes."""

import numpy as np

from textfs.learners.examples import Examples, linear
from textfs.model.blocks import Scorer
from textfs.settings import TrainSettings


def log_ratios(sums: np.ndarray, smoothing: float) -> np.ndarray:
    """ln P(term | class) - ln P(term | other classes), centred over the classes."""
    inside = np.maximum(sums, 0) + np.float32(smoothing)
    outside = np.maximum(sums.sum(axis=1, keepdims=True) - sums, 0) + np.float32(smoothing)
    ratios = np.log(inside / inside.sum(axis=0)) - np.log(outside / outside.sum(axis=0))
    return ratios - ratios.mean(axis=1, keepdims=True)


def fit(examples: Examples, settings: TrainSettings) -> Scorer:
    sums = (examples.members.astype(float) @ examples.X).toarray() + settings.nb_alpha
    return linear(np.log(sums / sums.sum(axis=1, keepdims=True)).T, np.log(examples.priors))
