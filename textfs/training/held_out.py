"""The one cross-validation: split a corpus, learn everything on one side, and score the other."""

import math
import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from textfs.errors import CorpusError, TextfsError, TextfsWarning, listing
from textfs.learners.table import fit_scorer
from textfs.model.calibration import SetCalibration
from textfs.model.decision import NO_TERMS, decide
from textfs.runtime.progress import stage, time_limit
from textfs.settings import TextSettings, TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.targets import class_sizes, encode
from textfs.training.folds import Split, holdout_split, learnable, stratified_folds
from textfs.training.metrics import is_unanswered
from textfs.training.selecting import choose_terms
from textfs.training.teaching import Lesson, Taught

_NOTHING = np.empty(0, np.int32)


@dataclass(frozen=True)
class HeldOut:
    """One count matrix (documents, terms), and the splits of it on which every method is tried.

    `y` holds places in `labels`. `scored` has, for each split, the places within its test rows that the scores are of:
    one for each text that its training rows lack. `scored_on` is "all" if a test corpus had no such text, and then
    every place is listed. `far` has those of them that are not even near copies.
    """

    terms: np.ndarray
    labels: list[str]
    counts: sparse.csr_array
    y: np.ndarray
    splits: list[Split]
    scored: list[np.ndarray]
    far: list[np.ndarray]
    scored_on: Literal["folds", "resamples", "unseen", "all"]
    features: str = TextSettings.features


class Task(NamedTuple):
    """Select once, as the first of `variants` says, then fit the classifier of each; give up after `seconds`."""

    split: Split
    variants: Sequence[TrainSettings]
    seconds: float = math.inf
    with_term_scores: bool = False
    forced: Sequence[int] = ()
    taught: Taught | None = None
    always_answer: bool = False
    among: np.ndarray | None = None


class Outcome(NamedTuple):
    """`scores` (held-out documents, classes) and what `decide` made of them. `seconds` include the selection.

    `selected` (best first) and `candidates` are columns of the count matrix. With a `failure`, nothing is answered.
    """

    predicted: np.ndarray
    scores: np.ndarray = _NOTHING
    seconds: float = 0.0
    selected: np.ndarray = _NOTHING
    convergence: np.ndarray = _NOTHING
    candidates: np.ndarray = _NOTHING
    term_scores: np.ndarray = _NOTHING
    warnings: Sequence[str] = ()
    failure: TextfsError | TimeoutError | None = None


def uncalibrated(y: np.ndarray) -> SetCalibration:
    """The labels with a score above 0, and at least one unless a twentieth of the sets `y` are empty."""
    return SetCalibration(may_be_empty=bool(np.mean(y.any(axis=1)) < 0.95))


def run_trials(task: Task, counts: sparse.csr_array, y: np.ndarray) -> list[Outcome]:
    """An outcome for each variant. Warnings and failures are returned, so that they cross from a worker to us."""
    train, test = task.split
    classes, train_y = np.unique(y[train], return_inverse=True) if y.ndim == 1 else (np.arange(y.shape[1]), y[train])
    rule = None if y.ndim == 1 else uncalibrated(train_y)
    caught = warnings.catch_warnings(record=True, action="always", category=TextfsWarning)
    try:
        with threadpool_limits(1, user_api="blas"), time_limit(task.seconds), caught as heard:
            started, learned, soft = time.perf_counter(), counts[train], None
            if task.taught:
                learned, train_y, soft = task.taught.joined(learned, train_y)
            space, _, candidates, selector = choose_terms(
                learned, train_y, task.variants[0], task.forced, among=task.among
            )
            X, held_out = space.vectors(learned), space.vectors(counts[test])
            selecting, results = time.perf_counter() - started, []
            for settings in task.variants:
                started, scores = time.perf_counter(), np.full((len(test), len(class_sizes(y))), -np.inf)
                scores[:, classes] = fit_scorer(X, train_y, settings, soft).scores(held_out)
                results.append(
                    (
                        decide(scores, None if task.always_answer else held_out, rule),
                        scores,
                        selecting + time.perf_counter() - started,
                    )
                )
    except (TextfsError, TimeoutError) as failure:
        return [Outcome(np.full(y[test].shape, NO_TERMS), failure=failure)] * len(task.variants)
    messages = [str(warning.message) for warning in heard]
    if getattr(selector, "stopped_early_", False):
        messages.append("The search ran out of time, so its result depends on the machine.")
    ranked = (candidates.columns, selector.scores_) if task.with_term_scores else (_NOTHING, _NOTHING)
    convergence = np.array(getattr(selector, "convergence_", []), dtype=float)
    return [Outcome(*result, space.columns, convergence, ranked[0], ranked[1], messages) for result in results]


class OutOfFold(NamedTuple):
    """Of the rows that were `held` out, the `rows` that were answered, and their `scores`."""

    held: np.ndarray
    rows: np.ndarray
    scores: np.ndarray

    def right(self, y: np.ndarray) -> np.ndarray:
        return np.isin(self.held, self.rows[self.scores.argmax(axis=1) == y[self.rows]])


def out_of_fold(
    corpus: CountedCorpus,
    y: np.ndarray,
    settings: TrainSettings,
    folds: int,
    purpose: str,
    enough: float = math.inf,
    lesson: Lesson | None = None,
) -> OutOfFold:
    """Score each fold by a model trained, and taught, without it. It stops once `enough` rows were held out."""
    held, rows, scores = [_NOTHING], [np.empty(0, np.intp)], [np.empty((0, len(class_sizes(y))))]
    with stage(purpose, folds) as progress:
        for split in stratified_folds(corpus, folds, settings.seed):
            if sum(map(len, held)) < enough and (y.ndim == 2 or len(np.unique(y[split.train])) > y.max()):
                task = Task(
                    split,
                    [settings],
                    forced=corpus.forced_columns,
                    taught=lesson.teach(split.train) if lesson else None,
                )
                (outcome,) = run_trials(task, corpus.counts, y)
                held.append(split.test)
                if (answered := ~is_unanswered(outcome.predicted)).any():  # a tiny fold can be left with no term
                    rows.append(split.test[answered])
                    scores.append(outcome.scores[answered])
            progress.advance()
    return OutOfFold(np.concatenate(held), np.concatenate(rows), np.concatenate(scores))


def by_folds(corpus: CountedCorpus, folds: int, seed: int, keep_duplicates: bool = False, repeats: int = 1) -> HeldOut:
    corpus = learnable(corpus, keep_duplicates)
    splits = stratified_folds(corpus, folds, seed)
    if not splits:
        raise CorpusError("No class has two different texts, so none can be held out: add documents, or give --test.")
    if len(splits) < folds:
        message = f"Only {len(splits)} texts can be held out, so there are {len(splits)} folds, not {folds}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    splits += [split for repeat in range(1, repeats) for split in stratified_folds(corpus, folds, seed + repeat)]
    return _within(corpus, splits, "folds")


def by_resamples(corpus: CountedCorpus, holdout: float, seeds: Iterable[int], keep_duplicates: bool = False) -> HeldOut:
    """For each seed, another share `holdout` of each class is held out."""
    corpus = learnable(corpus, keep_duplicates)
    return _within(corpus, [holdout_split(corpus, holdout, seed) for seed in seeds], "resamples")


def by_test_corpus(train: CountedCorpus, test: CountedCorpus, keep_duplicates: bool = False) -> HeldOut:
    # In an order that their content decides, so that the bootstrap does not depend on the names of files.
    test = test.take(np.lexsort((test.exact_digests, test.labels, test.fingerprints)))
    unseen, far = _new_rows(train, test)
    train = learnable(train, keep_duplicates)
    if unknown := sorted(set(encode(test.labels)[0]) - set(encode(train.labels)[0])):
        message = f"The training corpus lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    if not len(unseen):
        message = "Every test document is also in training, so the scores say nothing about new ones."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    labels, y = encode(np.concatenate([train.labels, test.labels]))
    counts = sparse.vstack([train.counts, test.over_terms(train.terms)], format="csr")
    split = Split(np.arange(len(train)), np.arange(len(train), len(y)))
    scored = unseen if len(unseen) else np.arange(len(test))
    scored_on: Literal["unseen", "all"] = "unseen" if len(unseen) else "all"
    return HeldOut(train.terms, labels, counts, y, [split], [scored], [far], scored_on, train.settings.features)


def _new_rows(train: CountedCorpus, test: CountedCorpus) -> tuple[np.ndarray, np.ndarray]:
    unseen = test.unseen_rows(train.fingerprints)
    return unseen, unseen[~test.nearly_in(train)[unseen]]


def _within(corpus: CountedCorpus, splits: list[Split], scored_on: Literal["folds", "resamples"]) -> HeldOut:
    labels, y = encode(corpus.labels)
    scored, far = zip(*(_new_rows(*map(corpus.take, split)) for split in splits), strict=True)
    return HeldOut(
        corpus.terms,
        labels,
        corpus.counts,
        y,
        splits,
        list(scored),
        list(far),
        scored_on,
        corpus.settings.features,
    )
