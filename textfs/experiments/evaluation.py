"""Score a model on labelled documents, and again on those that it has never seen."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from textfs import metrics
from textfs.corpus import open_corpus
from textfs.errors import TextfsWarning, listing
from textfs.model.model import Model
from textfs.parallel import Workers
from textfs.settings import ReadSettings, RunSettings
from textfs.text.counting import CountedCorpus, count_corpus
from textfs.text.normalizing import EMPTY_FINGERPRINT
from textfs.text.weighting import tfidf

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Evaluation:
    """`truth` and `predicted` are places in `labels`, with -1 for no answer; `unseen` lists rows."""

    labels: list[str]
    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    unseen: np.ndarray
    unknown_labels: list[str]

    def headline(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """The number of documents, and their accuracy and macro-F1 (None if there are none)."""
        truth, predicted = self.truth[rows], self.predicted[rows]
        return {
            "documents": len(truth),
            "accuracy": metrics.accuracy(truth, predicted) if len(truth) else None,
            "macro_f1": metrics.macro_f1(truth, predicted) if len(truth) else None,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints. Calibration and coverage are of the unseen documents, if there are any."""
        scores = metrics.class_scores(self.truth, self.predicted, len(self.labels))
        answered = self.predicted >= 0
        confusion = np.zeros((len(self.labels),) * 2, dtype=int)
        np.add.at(confusion, (self.truth[answered], self.predicted[answered]), 1)
        present = [(number, label) for number, label in enumerate(self.labels) if scores.support[number]]
        rows = self.unseen if len(self.unseen) else np.arange(len(self.truth))
        judged = rows[answered[rows]]
        confidence, right = self.confidence[judged], (self.truth == self.predicted)[judged]
        return {
            **self.headline(),
            "unanswered": int(np.count_nonzero(~answered)),
            "unseen": self.headline(self.unseen),
            "classes": {
                label: {name: column[number].item() for name, column in scores._asdict().items()}
                for number, label in present
            },
            "confusion": {
                label: dict(zip(self.labels, confusion[number].tolist(), strict=True)) for number, label in present
            },
            "unknown_labels": self.unknown_labels,
            "calibration_error": metrics.calibration_error(confidence, right) if len(judged) else None,
            "coverage": [
                {
                    "threshold": threshold,
                    "answered": float((kept := confidence >= threshold).sum() / len(rows)),
                    "accuracy": float(right[kept].mean()) if kept.any() else None,
                }
                for threshold in THRESHOLDS
            ],
        }


def unseen_rows(corpus: CountedCorpus, training_fingerprints: np.ndarray) -> np.ndarray:
    """One document for each text that is not among the training texts."""
    rows = np.concatenate([corpus.learnable_rows(), np.flatnonzero(corpus.fingerprints == EMPTY_FINGERPRINT)])
    rows = rows[np.unique(corpus.fingerprints[rows], return_index=True)[1]]
    return np.sort(rows[~np.isin(corpus.fingerprints[rows], training_fingerprints)])


def evaluate_counts(model: Model, corpus: CountedCorpus) -> Evaluation:
    """Evaluate on a corpus that was counted with the model's text settings."""
    rows = tfidf(corpus.over_terms(model.terms), model.idf)
    scores = model.scorer.scores(rows)
    unknown = sorted(set(corpus.labels) - set(model.labels))
    if unknown:
        message = f"The model lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    labels = [*model.labels, *unknown]
    numbers = {label: number for number, label in enumerate(labels)}
    return Evaluation(
        labels=labels,
        truth=np.array([numbers[label] for label in corpus.labels], dtype=np.intp),
        predicted=np.where(np.diff(rows.indptr) > 0, scores.argmax(axis=1), -1),
        confidence=model.calibration.probabilities(scores).max(axis=1),
        unseen=unseen_rows(corpus, model.fingerprints),
        unknown_labels=unknown,
    )


def evaluate(
    model: Model, path: str | Path, read: ReadSettings | None = None, run: RunSettings | None = None
) -> Evaluation:
    """Evaluate on the corpus at `path`: a folder for each class, or a table."""
    with Workers(run or RunSettings()) as workers:
        corpus, _ = count_corpus(open_corpus(path, read or ReadSettings()), model.text, workers)
    return evaluate_counts(model, corpus)
