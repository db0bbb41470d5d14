"""What an SVM on all terms scores on the same split: the price, if any, of a small vocabulary."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textfs import metrics
from textfs.experiments.evaluation import Evaluation
from textfs.progress import Observer, observing, stage
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.fitting import learnable
from textfs.training.trials import run_trials

_CLEAR_GAP = 0.01


@dataclass(frozen=True)
class Baseline:
    evaluation: Evaluation
    terms: int
    model_trails: bool
    """Whether the model is behind by over a point, and by over twice the standard error."""

    def to_dict(self) -> dict[str, Any]:
        unseen = self.evaluation.headline(self.evaluation.unseen)
        return {**self.evaluation.headline(), "unseen": unseen, "terms": self.terms, "model_trails": self.model_trails}


def all_terms_baseline(
    train: CountedCorpus, test: CountedCorpus, model: Evaluation, settings: TrainSettings
) -> Baseline:
    """`model` is the evaluation on `test` of a model that was trained on `train`."""
    train = learnable(train, settings.keep_duplicates)
    y = np.unique(train.labels, return_inverse=True)[1]
    svm = TrainSettings(selector="none", classifier="svm", min_df=1, seed=settings.seed)
    with stage("Fitting an SVM on all terms"), observing(Observer()):
        _, (outcome,) = run_trials(train.counts, y, test.over_terms(train.terms), [svm])
    rows = model.unseen if len(model.unseen) else slice(None)
    right, model_right = ((predicted == model.truth)[rows] for predicted in (outcome.predicted, model.predicted))
    trails = right.mean() - model_right.mean() > max(_CLEAR_GAP, 2 * metrics.paired_error(right, model_right))
    return Baseline(replace(model, predicted=outcome.predicted), outcome.terms, bool(trails))
