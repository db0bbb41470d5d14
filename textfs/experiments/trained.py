"""A model with what happened on the way, and its scores beside those of an SVM on all terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from textfs.experiments.evaluation import Evaluation
from textfs.model.model import Model
from textfs.model.promises import missed_classes
from textfs.progress import stage
from textfs.runtime.display import Block, percent, plural
from textfs.settings import TrainSettings
from textfs.text.batches import ReadSummary
from textfs.text.counts import CountedCorpus
from textfs.training import metrics
from textfs.training.dataset import learnable, with_test_part

if TYPE_CHECKING:
    from textfs.training.tuning import Tuning

_CLEAR_GAP = 0.01
_FEW_DOCUMENTS, _FEW_TERMS = 20_000, 100  # in a document, which is then of about 60 characters


@dataclass(frozen=True)
class Baseline:
    """`model_trails` is whether the model is behind by over a point, and by over twice the standard error."""

    evaluation: Evaluation
    terms: int
    model_trails: bool

    def to_dict(self) -> dict[str, Any]:
        return {**self.evaluation.headlines(), "terms": self.terms, "model_trails": self.model_trails}


def is_small_and_short(corpus: CountedCorpus) -> bool:
    """Where word vectors gain most."""
    return len(corpus) <= _FEW_DOCUMENTS and corpus.counts.nnz <= _FEW_TERMS * len(corpus)


def all_terms_baseline(
    train: CountedCorpus, test: CountedCorpus, model: Evaluation, settings: TrainSettings
) -> Baseline:
    """The price, if any, of a small vocabulary. `model` is the evaluation on `test` of a model trained on `train`."""
    from textfs.training.cross_validation import Fit, cross_validate  # `train` starts reading before scikit-learn loads

    dataset = with_test_part(learnable(train, settings.keep_duplicates), test, model.labels)
    svm = TrainSettings(selector="none", classifier="svm", min_df=1, seed=settings.seed)
    with stage("Fitting an SVM on all terms"):
        ((outcome,),) = cross_validate(dataset, [Fit(0, [svm])])
    right, model_right = (metrics.is_right(model.truth, each.predicted)[model.trusted] for each in (outcome, model))
    trails = right.mean() - model_right.mean() > max(_CLEAR_GAP, 2 * metrics.paired_error(right, model_right))
    return Baseline(replace(model, predicted=outcome.predicted), len(outcome.selected), bool(trails))


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel(Model):
    """What `textfs.train` returns. `command` repeats the choice of `auto`, and `remedies` are flags not yet tried."""

    reading: ReadSummary
    path: Path | None
    tuning: "Tuning | None"
    command: str | None
    remedies: list[str]
    test: Evaluation | None = None
    test_answers: dict[str, Any] | None = None
    """What the policy lets through. `test` is without it, as the baseline is."""
    baseline: Baseline | None = None
    wants_vectors: bool = False
    previous: Path | None = None
    """Where the model that it replaced is kept."""

    def to_dict(self) -> dict[str, Any]:
        """What `train --json` prints."""
        facts = self.describe() | {"reading": self.reading.to_dict()}
        if self.path:
            facts |= {"model": str(self.path), "bytes": self.path.stat().st_size}
        if self.previous:
            facts["previous"] = str(self.previous)
        if self.tuning:
            facts["auto"] = {
                "command": self.command,
                "stopped_early": self.tuning.stopped_early,
                "folds": self.tuning.folds,
                "left_out": self.tuning.left_out,
                "trials": [{"features": self.text.features} | trial.to_dict() for trial in self.tuning.trials],
            }
        if self.test:
            facts |= {"test": self.test.to_dict(), "baseline": self.baseline and self.baseline.to_dict()}
        if self.test_answers:
            facts["test"]["answers"] = self.test_answers
        return facts

    def summary(self) -> Iterator[Block]:
        path, tuning, record = self.path, self.tuning, self.record
        saved = f"Saved {path} ({path.stat().st_size / 1000:,.0f} KB)" if path and path.exists() else "Trained"
        yield f"{saved}: {self.headline()}"
        if self.previous:
            yield f"The model that it replaced is kept as {self.previous}."
        if tuning:
            tried = f"{plural(len(tuning.trials), 'configuration')} on {plural(tuning.folds, 'fold')}"
            left = " and left some out" if tuning.stopped_early or tuning.left_out else ""
            yield f"--auto tried {tried}{left}. This trains the same model:"
            yield f"  {self.command}"
        if self.test and self.baseline:
            table, *remarks = self.test.summary(self.baseline.evaluation)
            yield from (table, f"The baseline is an SVM on all {self.baseline.terms:,} terms.", *remarks)
            if self.baseline.model_trails:
                yield f"The model clearly trails an SVM on all terms: {', or '.join(self.remedies)}."
        elif self.test:
            yield from self.test.summary()
        if self.test_answers:
            share, right = percent(self.test_answers["answered"]), percent(self.test_answers["precision"])
            yield f"Those scores are without the policy. With it, {share}% are answered, {right}% rightly."
        if record and not self.policy.recall:
            found, sizes = (
                np.bincount(each, minlength=len(self.labels)) for each in (record.given[record.right > 0], record.truth)
            )
            where = "In training's own cross-validation" + (" (not in the test above)" if self.test else "")
            yield from filter(None, [missed_classes(self.labels, found, sizes, where)])
        yield from self.origins()

    def blocks(self) -> Iterator[Block]:
        yield from (*self.reading.lines("the corpus"), *self.summary(), "", self.class_table())
