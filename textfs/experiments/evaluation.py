"""Score a model on labelled documents, and again on those that it has never seen."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textfs.errors import CorpusError, TextfsWarning, listing
from textfs.model.decision import NO_TERMS
from textfs.model.judging import judge
from textfs.model.levels import Level, levels_of
from textfs.model.model import Model
from textfs.model.promises import missed_classes
from textfs.model.rules import NEVER, Fired
from textfs.runtime.display import Block, Result, Table, percent, plural
from textfs.settings import AnswerSettings
from textfs.text.counting import CountedCorpus
from textfs.text.tallying import term_counts
from textfs.text.targets import encode
from textfs.training import metrics

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_WIDEST_MATRIX = 30


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """`truth` and `predicted` are places in `labels`, with -1 for no answer; for label sets, rows of 0 and 1.

    `unseen` lists rows, and `far` those of them that are not even near copies, if the training texts were at hand.
    """

    labels: list[str]
    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    unseen: np.ndarray
    unknown_labels: list[str]
    far: np.ndarray | None = None
    level_separator: str | None = None
    thresholds: np.ndarray | None = None
    """Each class's least probability, if the model was told to hold answers back."""
    rules: tuple[dict[str, Any], ...] = ()
    """Each of the model's rules, with the documents in which it `fired`, and those for which it was `right`."""
    can_recall: bool = False
    used_recall: bool = False

    @property
    def trusted(self) -> np.ndarray:
        """The unseen rows, or all if there are none."""
        return self.unseen if len(self.unseen) else np.arange(len(self.truth))

    @property
    def accuracy(self) -> float:
        """On the unseen documents, if there are any."""
        return self.headline(self.trusted)["accuracy"]

    @property
    def macro_f1(self) -> float:
        """On the unseen documents, if there are any."""
        return self.headline(self.trusted)["macro_f1"]

    def headline(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """The number of documents, and their accuracy and macro-F1 (None if there are none)."""
        truth, predicted = self.truth[rows], self.predicted[rows]
        scores = {
            name: measure(truth, predicted) if len(truth) else None for name, measure in metrics.measures(truth).items()
        }
        return {"documents": len(truth), **scores}

    def _at(self, level: Level) -> "Evaluation":
        truth, predicted = self.truth, self.predicted
        if truth.ndim == 1:
            return replace(
                self, truth=level.places[truth], predicted=np.where(predicted < 0, -1, level.places[predicted])
            )
        return replace(self, truth=np.sign(level.summed(truth)), predicted=np.sign(level.summed(predicted)))

    def _answers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each label given to a trusted document: the document, its probability, and whether it is right."""
        truth, predicted, confidence = (each[self.trusted] for each in (self.truth, self.predicted, self.confidence))
        given = predicted > 0 if truth.ndim == 2 else predicted >= 0
        return np.nonzero(given)[0], confidence[given], (truth == predicted)[given]

    def _held_back(self, thresholds: np.ndarray) -> dict[str, Any]:
        """What is still answered among the trusted documents, and how well."""
        predicted, (judged, _, right) = self.predicted[self.trusted], self._answers()
        given = np.nonzero(predicted > 0)[1] if predicted.ndim == 2 else predicted[predicted >= 0]

        def quality(rights: np.ndarray) -> dict[str, Any]:
            return {"answers": len(rights), "precision": float(rights.mean()) if len(rights) else None}

        scores = metrics.class_scores(self.truth[self.trusted], predicted, len(self.labels))
        classes = {
            label: {"threshold": None if np.isinf(least) else least, **quality(right[given == number])}
            | {"recall": scores.recall[number].item() if scores.support[number] else None}
            for number, (label, least) in enumerate(zip(self.labels, thresholds.tolist(), strict=False))
        }
        return {"answered": len(np.unique(judged)) / len(predicted), **quality(right), "classes": classes}

    def _confusion(self, present: list[tuple[int, str]]) -> dict[str, dict[str, int]]:
        if self.truth.ndim == 2:
            return {}
        answered, confusion = self.predicted >= 0, np.zeros((len(self.labels),) * 2, dtype=int)
        np.add.at(confusion, (self.truth[answered], self.predicted[answered]), 1)
        return {label: dict(zip(self.labels, confusion[number].tolist(), strict=True)) for number, label in present}

    def headlines(self) -> dict[str, Any]:
        far = None if self.far is None else self.headline(self.far)
        return {**self.headline(), "unseen": self.headline(self.unseen), "without_near_copies": far}

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints. Calibration and coverage are of the unseen documents, if there are any."""
        scores = metrics.class_scores(self.truth, self.predicted, len(self.labels))
        present = [(number, label) for number, label in enumerate(self.labels) if scores.support[number]]
        judged, confidence, right = self._answers()
        levels = [self._at(level).headline(self.trusted) for level in levels_of(self.labels, self.level_separator)]
        return {
            **self.headlines(),
            "unanswered": int(np.count_nonzero(metrics.is_unanswered(self.predicted))),
            "classes": {
                label: {name: column[number].item() for name, column in scores._asdict().items()}
                for number, label in present
            },
            "confusion": self._confusion(present),
            **({"levels": levels} if levels else {}),
            **({} if self.thresholds is None else {"answers": self._held_back(self.thresholds)}),
            "unknown_labels": self.unknown_labels,
            "calibration_error": metrics.calibration_error(confidence, right) if len(judged) else None,
            "coverage": [
                {
                    "threshold": threshold,
                    "answered": len(np.unique(judged[kept := confidence >= threshold])) / len(self.trusted),
                    "accuracy": float(right[kept].mean()) if kept.any() else None,
                }
                for threshold in THRESHOLDS
            ],
            **({"rules": list(self.rules)} if self.rules else {}),
        }

    def records(self) -> list[dict[str, Any]]:
        return [{"class": label, **row} for label, row in self.to_dict()["classes"].items()]

    def summary(self, baseline: "Evaluation | None" = None) -> Iterator[Block]:
        """Accuracy and macro-F1 on ever stricter choices of documents, with a baseline's beside them."""
        parts = {"all": np.arange(len(self.truth)), "unseen": self.unseen}
        if self.far is not None and len(self.far) < len(self.unseen):
            parts["without near copies"] = self.far
        keys = metrics.measures(self.truth)
        names = ["exact sets" if self.truth.ndim == 2 and key == "accuracy" else metrics.NAMES[key] for key in keys]
        sources = [self, baseline] if baseline else [self]
        yield Table(
            ["", "documents", *names, *[f"baseline {names[0]}", *names[1:]] * bool(baseline)],
            [
                [name, f"{len(rows):,}"] + [percent(each.headline(rows)[key]) for each in sources for key in keys]
                for name, rows in parts.items()
            ],
        )
        if not len(self.unseen):
            yield "Every document was also in training, so these scores say nothing about new ones."
        elif len(self.unseen) < len(self.truth):
            yield '"unseen" leaves out training texts and repeats. Trust it over "all".'
        if unanswered := int(np.count_nonzero(self.predicted.reshape(len(self.truth), -1)[:, 0] == NO_TERMS)):
            yield f"No term of the model is in {plural(unanswered, 'document')}; that counts as wrong."

    def _missed(self, classes: dict[str, dict[str, Any]]) -> str | None:
        if self.thresholds is not None or not self.can_recall:  # the user has chosen what to miss, or cannot
            return None
        known = {label: row for label, row in classes.items() if label not in self.unknown_labels}
        recall, sizes = (np.array([row[key] for row in known.values()]) for key in ("recall", "support"))
        return missed_classes(list(known), recall * sizes, sizes)

    def blocks(self) -> Iterator[Block]:
        scores, numbers = self.to_dict(), {label: number for number, label in enumerate(self.labels, start=1)}
        yield from (*self.summary(), "")
        if answers := scores.get("answers"):
            share, right = percent(answers["answered"]), percent(answers["precision"])
            yield f"Above, no answer counts as wrong. {share}% of the new documents are answered, {right}% rightly:"
            shown = [
                [
                    label,
                    "never" if row["threshold"] is None else f"{row['threshold']:.3f}",
                    row["answers"],
                    percent(row["precision"]),
                    percent(row["recall"]),
                ]
                for label, row in answers["classes"].items()
            ]
            yield from (Table(["class", "threshold", "answers", "precision", "recall"], shown), "")
        if "levels" in scores:
            keys = metrics.measures(self.truth)
            lines = [[depth, *(percent(row[key]) for key in keys)] for depth, row in enumerate(scores["levels"], 1)]
            yield from (Table(["level", *map(metrics.NAMES.__getitem__, keys)], lines), "")
        yield Table(
            ["", "class", "precision", "recall", "F1", "documents"],
            [
                [numbers[label], label, *(percent(row[key]) for key in ("precision", "recall", "f1")), row["support"]]
                for label, row in scores["classes"].items()
            ],
        )
        yield from (*filter(None, [self._missed(scores["classes"])]), "")
        confusion = scores["confusion"].items()
        if self.truth.ndim == 2:
            yield "Below, accuracy is the share of the labels given that are right."
        elif len(numbers) <= _WIDEST_MATRIX:
            matrix = [[numbers[label], label, *(n or "." for n in row.values())] for label, row in confusion]
            yield Table(["", "true \\ predicted", *map(str, numbers.values())], matrix)
        else:
            pairs = [(n, true, said) for true, row in confusion for said, n in row.items() if n and said != true]
            yield "The commonest confusions (--json has the whole matrix):"
            yield Table(["documents", "true", "predicted"], sorted(pairs, reverse=True)[:20])
        rows = [
            [f"{row['threshold']:.2f}", percent(row["answered"]), percent(row["accuracy"])]
            for row in scores["coverage"]
        ]
        if not self.used_recall:  # no threshold holds a recalled label back
            yield from ("", Table(["--threshold", "% answered", "accuracy"], rows))
        if (error := scores["calibration_error"]) is not None:
            yield f"On {'unseen' if len(self.unseen) else 'all'} documents; expected calibration error {error:.3f}."
        if self.rules:
            yield from ("", Table(list(self.rules[0]), [list(rule.values()) for rule in self.rules]))


def given_labels(labels: list[str], decision: np.ndarray) -> list[str]:
    """From one document's entry of `predicted`."""
    numbers = np.flatnonzero(decision > 0) if decision.ndim else [decision] * int(decision >= 0)
    return [labels[number] for number in numbers]


def _rule_records(model: Model, fired: Fired, truth: np.ndarray) -> tuple[dict[str, Any], ...]:
    times, labelled = (
        np.bincount(fired.numbers, each, len(model.user_rules)) for each in (None, fired.have_label(truth))
    )
    return tuple(
        {"term": term, "label": label, "rule": kind, "fired": int(n), "right": int(n - own if kind == NEVER else own)}
        for (term, label, kind, _), n, own in zip(model.user_rules, times, labelled, strict=True)
    )


def evaluate_counts(
    model: Model, corpus: CountedCorpus, training: CountedCorpus | None = None, wanted: AnswerSettings | None = None
) -> Evaluation:
    """Evaluate on a corpus counted with the model's text settings. Near copies need its `training` texts."""
    labels, truth = encode(corpus.labels, model.labels)
    if unknown := labels[len(model.labels) :]:
        message = f"The model lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    judged = judge(model, term_counts(corpus), wanted := wanted or AnswerSettings())
    predicted, confidence = judged.decisions, judged.probabilities
    if truth.ndim != predicted.ndim:
        raise CorpusError("The documents have sets of labels, but the model gives one: train it on sets too.")
    if truth.ndim == 2:
        predicted, confidence = (np.pad(each, ((0, 0), (0, len(unknown)))) for each in (predicted, confidence))
    unseen = corpus.unseen_rows(model.fingerprints)
    return Evaluation(
        labels=labels,
        truth=truth,
        predicted=predicted,
        confidence=confidence if truth.ndim == 2 else confidence[judged.chosen],
        unseen=unseen,
        unknown_labels=unknown,
        far=None if training is None else unseen[~corpus.nearly_in(training)[unseen]],
        level_separator=model.layout.level_separator,
        thresholds=None if wanted == AnswerSettings() else model.thresholds(wanted),
        rules=_rule_records(model, judged.fired, truth),
        can_recall=bool(model.record and len(model.record.truth)),
        used_recall=bool(wanted.recall),
    )
