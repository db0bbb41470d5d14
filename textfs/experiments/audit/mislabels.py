"""Documents that a classifier trained on the others puts firmly in another class."""

from dataclasses import dataclass

import numpy as np

from textfs.errors import CorpusError
from textfs.model.scorers import LinearScorer
from textfs.progress import stage
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.folds import stratified_folds
from textfs.training.vectors import learn_space

FOLDS = 3
# The SVM aims at +1 for the right class and -1 for the others, so this is half of a complete reversal.
LEAST_MARGIN = 1.0


@dataclass(frozen=True)
class Suspect:
    """`margin` is how far the score of `predicted` is above that of `label`."""

    id: str
    label: str
    predicted: str
    margin: float


@dataclass(frozen=True)
class CrossValidation:
    documents: int
    accuracy: float
    suspects: list[Suspect]


def cross_validate(corpus: CountedCorpus, settings: TrainSettings) -> CrossValidation | None:
    """None if there is nothing to learn. Texts must be distinct, and each class must have at least `FOLDS`."""
    from textfs.training.classifiers import fit_scorer  # every worker imports this package, and none needs sklearn

    corpus = corpus.take(np.argsort(corpus.fingerprints))  # so that the order of the files changes nothing
    classes, y = np.unique(corpus.labels, return_inverse=True)
    if len(classes) < 2:
        return None
    predicted, margins = np.zeros(len(y), np.intp), np.zeros(len(y))
    with stage("Cross-validating", FOLDS) as progress:
        for train, test in stratified_folds(corpus, FOLDS, settings.seed):
            counts = corpus.counts[train]
            try:
                space = learn_space(counts, settings)
            except CorpusError:  # no terms
                return None
            scorer = fit_scorer(space.vectors(counts), y[train], settings)
            assert isinstance(scorer, LinearScorer)
            scores = space.vectors(corpus.counts[test]) @ scorer.weights + scorer.bias
            predicted[test] = scores.argmax(axis=1)
            margins[test] = scores.max(axis=1) - scores[np.arange(len(test)), y[test]]
            progress.advance()
    suspects = [
        Suspect(corpus.ids[row], corpus.labels[row], classes[predicted[row]], round(float(margins[row]), 3))
        for row in np.argsort(-margins, kind="stable")[: np.count_nonzero(margins >= LEAST_MARGIN)]
    ]
    return CrossValidation(len(y), float(np.mean(predicted == y)), suspects)
