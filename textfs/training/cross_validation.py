"""The one cross-validation: learn everything on one side of a split, and score the other.

The model itself goes through the same stages as each fold: `select`, and then `fit_scorer`.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.errors import CorpusError, warn
from textfs.learners.examples import Examples
from textfs.learners.products import cores_for, in_threads, presence, using_cores
from textfs.learners.table import fit_scorer
from textfs.model.heads import NO_TERMS, decide
from textfs.progress import current_observer, stage
from textfs.recipe.selectors import build_selector
from textfs.runtime.deadline import Deadline, current_deadline
from textfs.runtime.workers import Workers
from textfs.selection import Selector
from textfs.selection.base import one_thread
from textfs.settings import TrainSettings
from textfs.text.targets import class_sizes
from textfs.training.calibration import uncalibrated
from textfs.training.dataset import Dataset, Split
from textfs.training.vector_space import NOTHING, VectorSpace, learn_space

_MOST_THREADS = 2  # each fold takes several times the memory of the counts


class Selected(NamedTuple):
    """`space` holds the kept terms, best first, and `examples` the documents over them. `candidates` are columns."""

    space: VectorSpace
    scores: np.ndarray
    examples: Examples
    selector: Selector
    candidates: np.ndarray


def select(
    counted: Examples, settings: TrainSettings, forced: Sequence[int] = (), barred: np.ndarray = NOTHING
) -> Selected:
    """Among the terms that these counts offer, with their IDF alone. Columns `forced` are kept, and `barred` not."""
    with stage("Selecting terms"):
        rows, y = counted.repeated()
        # Classes are numbered as they first occur, so that their names cannot steer the selector's random draws.
        _, first_rows, y = np.unique(y, return_index=True, return_inverse=True)
        counts = counted.X if len(rows) == len(counted.weights) else counted.X[rows]
        candidates = learn_space(counted.X if counted.is_sets else counts, settings, forced, barred)
        selector = build_selector(settings, cores_for())
        kept = selector.fit(candidates.vectors(counts), np.argsort(np.argsort(first_rows))[y]).selected_
    is_forced = np.isin(candidates.columns, forced)
    added = np.setdiff1d(np.flatnonzero(is_forced), kept)
    if len(added):
        room = (selector.k or len(is_forced)) - is_forced.sum()
        kept = np.r_[kept[is_forced[kept] | (np.cumsum(~is_forced[kept]) <= room)], added]
    space = candidates.keep(kept)
    examples = replace(counted, X=space.vectors(counted.X))
    return Selected(space, selector.scores_[kept], examples, selector, candidates.columns)


def classes_spoken_for(examples: Examples) -> np.ndarray:
    """For each term, the class whose membership correlates best with its presence."""
    held, total = presence(examples.X), examples.weights.sum(dtype=float)
    sizes = total * examples.priors[:, None]
    excess = (examples.members @ held).toarray() - sizes * (examples.weights @ held) / total
    return (excess / np.sqrt(np.maximum(sizes * (total - sizes), 1))).argmax(axis=0).astype(np.int32)


class Fit(NamedTuple):
    """On the split with this number, select once as the first of `variants` says, then fit the classifier of each."""

    split: int
    variants: Sequence[TrainSettings]
    always_answer: bool = False
    with_term_scores: bool = False


class Fold(NamedTuple):
    """All that a worker needs for one fit, but for the counts and the targets, which all folds share."""

    fit: Fit
    split: Split
    forced: Sequence[int]
    pile: Examples | None
    deadline: Deadline
    cores: int


class Outcome(NamedTuple):
    """`scores` (held-out documents, classes) and what `decide` made of them. `seconds` include the selection.

    `selected` (best first) and `candidates` are columns of the counts. With a `failure`, nothing is answered.
    """

    predicted: np.ndarray
    scores: np.ndarray = NOTHING
    seconds: float = 0.0
    selected: np.ndarray = NOTHING
    convergence: np.ndarray = NOTHING
    candidates: np.ndarray = NOTHING
    term_scores: np.ndarray = NOTHING
    failure: CorpusError | None = None


def run_trials(fold: Fold, counts: sparse.csr_array, y: np.ndarray) -> list[Outcome]:
    """An outcome for each variant, unless the deadline abandons them."""
    (train, test, barred), first, outcomes = fold.split, fold.fit.variants[0], []
    scores, started = np.zeros((len(test), len(class_sizes(y)))), time.perf_counter()
    if y.ndim == 1:  # the training side may lack a class
        classes, own = np.unique(y[train], return_inverse=True)
        rule = None
    else:
        classes, own, rule = np.arange(y.shape[1]), y[train], uncalibrated(y[train])
    with fold.deadline.applied(), using_cores(fold.cores), one_thread():
        try:
            found = select(Examples.of(counts[train], own).with_pile(fold.pile), first, fold.forced, barred)
        except CorpusError as failure:  # a tiny fold can be left with no term
            return [Outcome(np.full(y[test].shape, NO_TERMS), scores, failure=failure)]
        if first.max_time and getattr(found.selector, "stopped_early_", False):
            warn("The search ran out of time, so its result depends on the machine.")
        held_out, selecting = found.space.vectors(counts[test]), time.perf_counter() - started
        convergence = np.array(getattr(found.selector, "convergence_", []))
        ranked = (found.candidates, found.selector.scores_) if fold.fit.with_term_scores else (NOTHING, NOTHING)
        for settings in fold.fit.variants:
            scores, started = np.full_like(scores, -np.inf), time.perf_counter()
            scores[:, classes] = fit_scorer(found.examples, settings).scores(held_out)
            predicted = decide(scores, None if fold.fit.always_answer else held_out, rule)
            seconds = selecting + time.perf_counter() - started
            outcomes.append(Outcome(predicted, scores, seconds, found.space.columns, convergence, *ranked))
    return outcomes


def cross_validate(
    dataset: Dataset, fits: Sequence[Fit], workers: Workers | None = None, run: Callable[..., Any] = run_trials
) -> Iterator[Any]:
    """What `run` gives for each of `fits`, in order, under the current deadline. Without `workers` it is done here."""
    cores = 1 if workers else cores_for(dataset.counts.nnz * len(dataset.labels))

    def fold(fit: Fit) -> Fold:
        split = dataset.splits[fit.split]
        return Fold(fit, split, dataset.forced, dataset.teach(split.train), current_deadline(), cores)

    if workers:
        results = workers.map(run, map(fold, fits), dataset.counts, dataset.y)
    else:
        threads = min(cores, len(fits), _MOST_THREADS) or 1
        results = in_threads(lambda each: run(each, dataset.counts, dataset.y), map(fold, fits), threads)
    for result in results:
        current_observer().advance(0)  # where a deadline abandoned the fold, it ends the rest too
        yield result
