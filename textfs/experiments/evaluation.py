"""Score a model on labelled documents, and again on those that it has never seen; and list its mistakes."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from textfs.corpus import Corpus
from textfs.corpus.document import names_in
from textfs.corpus.votes import text_cell
from textfs.errors import CorpusError, listing, warn
from textfs.experiments.corpora import new_rows
from textfs.model.blocks import LinearScorer
from textfs.model.heads import NO_TERMS, levels_of
from textfs.model.model import Model
from textfs.model.parts import judge
from textfs.model.prediction import Prediction, best_words
from textfs.model.promises import missed_classes
from textfs.model.rules import NEVER
from textfs.progress import stage
from textfs.runtime.display import Block, Result, Table, percent, plural, table_of
from textfs.settings import AnswerSettings
from textfs.text.batches import decoded
from textfs.text.counts import CountedCorpus, term_counts
from textfs.text.targets import encode
from textfs.text.tfidf import unit_weights
from textfs.training import metrics

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_WIDEST_MATRIX = 30
_COMMONEST = 20
_SIZES = 10, 30, 100, 300, 1000, 3000, 10_000, 100_000
_PLAIN = AnswerSettings()
_OF_EACH_TERM = ("terms", "idf", "term_scores", "document_frequency", "term_classes")


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """`truth` and `predicted` are places in `labels`, with -1 for no answer; for label sets, rows of 0 and 1.

    `offered` is what is predicted with no policy, and `confidence` its probability. `unseen` lists rows, and `far`
    those of them that are not even near copies, if the training texts were at hand.
    """

    labels: list[str]
    truth: np.ndarray
    predicted: np.ndarray
    offered: np.ndarray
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
    policy: AnswerSettings = _PLAIN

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
        truth = self.truth[rows]
        return {"documents": len(truth), **metrics.scores(truth, self.predicted[rows])}

    def headlines(self) -> dict[str, Any]:
        far = None if self.far is None else self.headline(self.far)
        return {**self.headline(), "unseen": self.headline(self.unseen), "without_near_copies": far}

    def classes(self, rows: np.ndarray | slice = slice(None)) -> dict[str, dict[str, Any]]:
        """The scores of each class that some of these documents have."""
        scores = metrics.class_scores(self.truth[rows], self.predicted[rows], len(self.labels))._asdict()
        return {
            self.labels[number]: {name: column[number].item() for name, column in scores.items()}
            for number in np.flatnonzero(scores["support"])
        }

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints. Calibration and coverage are of the `trusted` rows, with no policy."""
        truth, predicted = self.truth[self.trusted], self.predicted[self.trusted]
        facts: dict[str, Any] = self.headlines() | {"unanswered": int(metrics.is_unanswered(self.predicted).sum())}
        facts |= {"classes": self.classes(), "confusion": {}}
        if truth.ndim == 1:
            pairs = confusion(self.truth, self.predicted)
            for true in np.unique(self.truth).tolist():
                facts["confusion"][self.labels[true]] = {said: pairs[true, n] for n, said in enumerate(self.labels)}
        for level in levels_of(self.labels, self.level_separator):
            merged = (
                np.sign(level.summed(each)) if each.ndim == 2 else np.where(each < 0, -1, level.places[each])
                for each in (truth, predicted)
            )
            facts.setdefault("levels", []).append({"documents": len(truth), **metrics.scores(*merged)})

        has, given, offered = (
            metrics.label_matrix(each, len(self.labels)) for each in (truth, predicted, self.offered[self.trusted])
        )
        if self.thresholds is not None:
            trusted = self.classes(self.trusted)
            held_back = {
                label: {
                    "threshold": None if np.isinf(least) else least,
                    **_quality(has[given[:, number], number]),
                    "recall": trusted.get(label, {}).get("recall"),
                }
                for number, (label, least) in enumerate(zip(self.labels, self.thresholds.tolist(), strict=False))
            }
            facts["answers"] = {"answered": _answered(given), **_quality(has[given]), "classes": held_back}
        facts["unknown_labels"] = self.unknown_labels
        confidence = offered * self.confidence[self.trusted].reshape(len(truth), -1)
        right = has[offered]
        facts["calibration_error"] = metrics.calibration_error(confidence[offered], right) if len(right) else None
        facts["coverage"] = []
        for least in THRESHOLDS:
            kept = offered & (confidence >= least)
            row = {"threshold": least, "answered": _answered(kept), "accuracy": _quality(has[kept])["precision"]}
            facts["coverage"].append(row)
        return facts | {"rules": list(self.rules)} if self.rules else facts

    def records(self) -> list[dict[str, Any]]:
        return [{"class": label, **row} for label, row in self.classes().items()]

    def summary(self, baseline: "Evaluation | None" = None) -> Iterator[Block]:
        """Accuracy and macro-F1 on ever stricter choices of documents, with a baseline's beside them."""
        parts = {"all": np.arange(len(self.truth)), "unseen": self.unseen}
        if self.far is not None and len(self.far) < len(self.unseen):
            parts["without near copies"] = self.far
        keys = metrics.measures(self.truth)
        names = ["exact sets" if self.truth.ndim == 2 and key == "accuracy" else metrics.NAMES[key] for key in keys]
        sources = [self]
        if baseline:
            sources, names = [self, baseline], [*names, f"baseline {names[0]}", *names[1:]]
        yield Table(
            ["", "documents", *names],
            [
                [name, f"{len(rows):,}"] + [cell for each in sources for cell in percents(each.headline(rows), *keys)]
                for name, rows in parts.items()
            ],
        )
        if not len(self.unseen):
            yield "Every document was also in training, so these scores say nothing about new ones."
        elif len(self.unseen) < len(self.truth):
            yield '"unseen" leaves out training texts and repeats. Trust it over "all".'
        unanswered = int(np.sum(self.predicted.reshape(len(self.truth), -1)[:, 0] == NO_TERMS))
        if unanswered:
            yield f"No term of the model is in {plural(unanswered, 'document')}; that counts as wrong."

    def cuts(self, answers: dict[str, Any]) -> tuple[str, str, Table]:
        """The policy as flags, what it cost, and each class's threshold, from the `answers` of `to_dict`."""
        share, right = percents(answers, "answered", "precision")
        documents = "new documents" if len(self.unseen) else "documents"
        shown = [
            [
                label,
                "never" if row["threshold"] is None else f"{row['threshold']:.3f}",
                row["answers"],
                *percents(row, "precision", "recall"),
            ]
            for label, row in answers["classes"].items()
        ]
        return (
            f"These scores are with {' '.join(self.policy.flags())}.",
            f"Above, no answer counts as wrong. {share}% of the {documents} are answered, {right}% rightly:",
            Table(["class", "threshold", "answers", "precision", "recall"], shown),
        )

    def blocks(self) -> Iterator[Block]:
        scores, numbers = self.to_dict(), {label: number for number, label in enumerate(self.labels, start=1)}
        yield from (*self.summary(), "")
        answers = scores.get("answers")
        if answers:
            yield from (*self.cuts(answers), "")
        if "levels" in scores:
            yield from (self.table("level", dict(enumerate(scores["levels"], 1))), "")
        yield Table(
            ["", "class", "precision", "recall", "F1", "documents"],
            [
                [numbers[label], label, *percents(row, "precision", "recall", "f1"), row["support"]]
                for label, row in scores["classes"].items()
            ],
        )
        if self.can_recall and not answers:  # else the user has chosen what to miss, or cannot
            _, recall, _, sizes = metrics.class_scores(self.truth, self.predicted, len(self.labels))
            sizes[np.isin(self.labels, self.unknown_labels)] = 0
            yield from filter(None, [missed_classes(self.labels, recall * sizes, sizes)])
        yield ""
        if self.truth.ndim == 1 and len(numbers) <= _WIDEST_MATRIX:
            header, matrix = ["", "true \\ predicted", *map(str, numbers.values())], []
            for label, row in scores["confusion"].items():
                unanswered = [scores["classes"][label]["support"] - sum(row.values())] if scores["unanswered"] else []
                matrix.append([numbers[label], label, *(n or "." for n in [*row.values(), *unanswered])])
            yield Table([*header, "no answer"] if scores["unanswered"] else header, matrix)
        else:
            yield "The commonest confusions:"
            commonest = mix_ups(self.labels, self.truth, self.predicted)[:_COMMONEST]
            yield Table(["documents", "true", "predicted"], commonest)
        yield ""
        if self.truth.ndim == 2:
            yield "Below, accuracy is the share of the labels given that are right."
        if answers:
            yield "Each threshold alone, in place of the policy above:"
        rows = [[f"{row['threshold']:.2f}", *percents(row, "answered", "accuracy")] for row in scores["coverage"]]
        yield Table(["--threshold", "% answered", "accuracy"], rows)
        error = scores["calibration_error"]
        if error is not None:
            yield f"On {'unseen' if len(self.unseen) else 'all'} documents; expected calibration error {error:.3f}."
        if self.rules:
            yield from ("", table_of(self.rules))

    def table(self, corner: str, headlines: dict[Any, dict[str, Any]]) -> Table:
        keys = metrics.measures(self.truth)
        lines = [[name, *percents(row, *keys)] for name, row in headlines.items()]
        return Table([corner, *(metrics.NAMES[key] for key in keys)], lines)


def confusion(truth: np.ndarray, predicted: np.ndarray) -> Counter[tuple[int, int]]:
    """How often each true class got each answer. Label sets have no such pairs."""
    return Counter(sorted(zip(truth.tolist(), predicted.tolist(), strict=True)) if truth.ndim == 1 else ())


def wrong_labels(truth: np.ndarray, predicted: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Two masks (documents, classes): the labels that were missed, and those that were wrongly given."""
    has, given = metrics.label_matrix(truth, classes), metrics.label_matrix(predicted, classes)
    return has & ~given, given & ~has


def mix_ups(labels: list[str], truth: np.ndarray, predicted: np.ndarray) -> list[tuple[int, str, str]]:
    """The number of documents, the label that they missed and one that they got in its place; the commonest first."""
    missed, extra = (sparse.csr_array(each, dtype=int) for each in wrong_labels(truth, predicted, len(labels)))
    pairs = (missed.T @ extra).todok().items()
    found = [(int(count), labels[true], labels[said]) for (true, said), count in pairs]
    return sorted(found, key=lambda each: (-each[0], each))


def _answered(given: np.ndarray) -> float:
    return float(given.any(axis=1).mean())


def _quality(right: np.ndarray) -> dict[str, Any]:
    return {"answers": len(right), "precision": float(right.mean()) if len(right) else None}


def percents(row: dict[str, Any], *keys: str) -> list[str]:
    return [percent(row[key]) for key in keys]


def given_labels(labels: list[str], decisions: np.ndarray) -> list[list[str]]:
    return [list(compress(labels, row)) for row in metrics.label_matrix(decisions, len(labels))]


def joined(model: Model, labels: Iterable[str]) -> str:
    """As one cell of a table that `model` could be trained on."""
    return (model.layout.label_separator or "|").join(labels)


def _widened(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For label sets, with columns for the labels that the documents have and the model lacks."""
    return np.pad(values, ((0, 0), (0, truth.shape[1] - values.shape[1]))) if truth.ndim == 2 else values


def evaluate_counts(
    model: Model, corpus: CountedCorpus, training: CountedCorpus | None = None, wanted: AnswerSettings = _PLAIN
) -> Evaluation:
    """Evaluate on a corpus counted with the model's text settings. Near copies need its `training` texts."""
    labels, truth = encode(corpus.labels, model.labels)
    unknown = labels[len(model.labels) :]
    if unknown:
        message = f"The model lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warn(message)
    counts = term_counts(corpus)
    judged = judge(model, counts, wanted)
    plain = judged if wanted == _PLAIN else judge(model, counts, _PLAIN)
    if truth.ndim != judged.decisions.ndim:
        raise CorpusError("The documents have sets of labels, but the model gives one: train it on sets too.")
    numbers = judged.fired.numbers
    times, labelled = Counter(numbers), Counter(numbers[judged.fired.have_label(truth)])
    rules = tuple(
        {"term": term, "label": label, "rule": kind, "fired": times[number]}
        | {"right": times[number] - labelled[number] if kind == NEVER else labelled[number]}
        for number, (term, label, kind, _) in enumerate(model.user_rules)
    )
    seen = model.seen(wanted)
    if len(seen) > len(model.fingerprints) and np.isin(corpus.fingerprints, model.calibration_fingerprints).any():
        warn("Documents of --calibrate would flatter these answers, so they count as training documents.")
    unseen, far = new_rows(corpus, seen, training)
    return Evaluation(
        labels=labels,
        truth=truth,
        predicted=_widened(judged.decisions, truth),
        offered=_widened(plain.decisions, truth),
        confidence=_widened(plain.probabilities, truth) if truth.ndim == 2 else plain.probabilities[plain.chosen],
        unseen=unseen,
        unknown_labels=unknown,
        far=far,
        level_separator=model.layout.level_separator,
        thresholds=None if wanted == _PLAIN else model.thresholds(wanted),
        rules=rules,
        can_recall=bool(model.record and len(model.record.truth)),
        policy=wanted,
    )


def truncation_curve(model: Model, corpus: CountedCorpus, evaluation: Evaluation) -> list[dict[str, Any]]:
    """`terms`, `accuracy` and `macro_f1` with only the best terms kept, on the unseen documents if there are any.

    Nothing is selected or fitted again, so a model trained at a smaller size may do better than its point here.
    """
    counts, truth = term_counts(corpus.take(evaluation.trusted)), evaluation.truth[evaluation.trusted]
    sizes, curve = [size for size in _SIZES if size < len(model.terms)] + [len(model.terms)], []
    with stage("Scoring with fewer terms", len(sizes)) as progress:
        for size in sizes:
            predicted = judge(_truncated(model, size), counts, _PLAIN).decisions
            curve.append({"terms": size} | metrics.scores(truth, _widened(predicted, truth)))
            progress.advance()
    return curve


def _truncated(model: Model, size: int) -> Model:
    scorer = model.scorer
    if isinstance(scorer, LinearScorer):
        scorer = replace(scorer, weights=scorer.weights[:size])
    elif size < scorer.terms:
        shape = len(scorer.targets), scorer.terms
        rows = sparse.csr_array((scorer.data, scorer.indices, scorer.indptr), shape)[:, :size]
        data = unit_weights(rows.data.copy(), rows.indptr)
        scorer = replace(scorer, data=data, indices=rows.indices, indptr=rows.indptr, terms=size)
    return replace(model, scorer=scorer, **{name: getattr(model, name)[:size] for name in _OF_EACH_TERM})


def texts_of(corpus: Corpus, ids: Collection[str]) -> dict[str, str]:
    """Only counts are kept in memory, so the corpus is read again."""
    return {each.id: decoded(each, corpus.settings.encoding)[0] for each in corpus if each.id in ids}


def mistakes(model: Model, corpus: Corpus, counted: CountedCorpus, evaluation: Evaluation) -> list[dict[str, Any]]:
    """The most confident first. With their labels mended, they are a source of corrections.

    With a threshold, a document that was held back is no mistake.
    """
    is_wrong = ~metrics.is_right(evaluation.truth, evaluation.predicted)
    if evaluation.thresholds is not None:
        is_wrong &= metrics.label_matrix(evaluation.predicted, len(evaluation.labels)).any(axis=1)
    ids, found = counted.ids[is_wrong], []
    texts, given = texts_of(corpus, set(ids)), given_labels(evaluation.labels, evaluation.predicted[is_wrong])
    answers = model.classify([texts[name] for name in ids], explain=True, no_policy=True, **evaluation.policy.asked())
    for name, truth, said, answer in zip(ids, map(names_in, counted.labels[is_wrong]), given, answers, strict=True):
        row = {"id": name, "text": text_cell(texts[name]), "label": joined(model, truth)}
        row |= {"predicted": joined(model, said), "score": answer.score and round(answer.score, 4)}
        found.append(row | _evidence(answer, truth) | ({"rule": answer.rule or ""} if model.user_rules else {}))
    return sorted(found, key=lambda each: -(each["score"] or 0))


def _evidence(answer: Prediction, truth: Collection[str]) -> dict[str, str]:
    """The deciding terms and words. Of a set, those of the labels that should not have been given."""
    each = [(answer.terms, answer.words)]
    if answer.labels is not None:
        own = zip(answer.answer, answer.label_terms, answer.label_words, strict=True)
        each = [(terms, words) for label, terms, words in own if label not in truth]
    terms = [term for terms, _ in each for term, push in terms if push > 0] or [near.id for near in answer.neighbors]
    words = [word for _, words in each for word, push in best_words(words) if push > 0]
    return {"terms": "; ".join(dict.fromkeys(terms)), "words": "; ".join(dict.fromkeys(words))}
