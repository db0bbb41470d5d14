"""Documents that a classifier trained on the others puts firmly in another class."""

from dataclasses import dataclass

import numpy as np

from textfs.runtime.progress import stage
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.stopwords import with_stopwords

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
    from textfs.training.held_out import Folds  # every worker imports this package, and none needs sklearn

    corpus = corpus.take(np.argsort(corpus.fingerprints)).grouped()  # so that the order of the files changes nothing
    classes, y = np.unique(corpus.labels, return_inverse=True)
    if len(classes) < 2:
        return None
    with stage("Cross-validating"):
        _, rows, scores = Folds(with_stopwords(corpus), settings.seed, count=FOLDS).scores(settings, 0, enough=np.inf)
    if not len(rows):
        return None
    predicted, margins = scores.argmax(axis=1), scores.max(axis=1) - scores[np.arange(len(rows)), y[rows]]
    suspects = [
        Suspect(corpus.ids[rows[at]], corpus.labels[rows[at]], classes[predicted[at]], round(float(margins[at]), 3))
        for at in np.argsort(-margins, kind="stable")[: np.count_nonzero(margins >= LEAST_MARGIN)]
    ]
    return CrossValidation(len(rows), float(np.mean(predicted == y[rows])), suspects)
