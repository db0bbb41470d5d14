"""The stages from counts to a classifier, for the model and for each fold alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textfs.learners.examples import Examples
from textfs.learners.products import presence
from textfs.learners.table import fit_scorer
from textfs.model.scorers import Scorer
from textfs.recipe.selectors import build_selector
from textfs.runtime.progress import stage
from textfs.selection import Selector
from textfs.settings import TrainSettings
from textfs.training.vectors import VectorSpace, learn_space


class Chosen(NamedTuple):
    """`space` holds the kept terms, best first, and `examples` the documents over them."""

    space: VectorSpace
    scores: np.ndarray
    selector: Selector
    examples: Examples

    def fit(self, settings: TrainSettings) -> Scorer:
        with stage("Fitting the classifier"):
            return fit_scorer(self.examples, settings)


class Candidates:
    """The terms that some counted documents offer, with the IDF of those documents alone.

    The columns `forced` are always kept, and those `barred` never.
    """

    def __init__(
        self, counted: Examples, settings: TrainSettings, forced: Sequence[int] = (), barred: np.ndarray | None = None
    ) -> None:
        self._counted, (rows, y) = counted, counted.repeated()
        # Classes are numbered as they first occur, so that their names cannot steer the selector's random draws.
        _, first_rows, y = np.unique(y, return_index=True, return_inverse=True)
        self._y = np.argsort(np.argsort(first_rows))[y]
        counts = counted.X if len(rows) == len(counted.weights) else counted.X[rows]
        self.space = learn_space(counted.X if counted.is_sets else counts, settings, forced, barred)
        self.X, self._is_forced = self.space.vectors(counts), np.isin(self.space.columns, forced)

    def choose(self, settings: TrainSettings, jobs: int | None = 1) -> Chosen:
        selector, is_forced = build_selector(settings, jobs), self._is_forced
        with stage("Selecting terms"):
            kept = selector.fit(self.X, self._y).selected_
        if len(added := np.setdiff1d(np.flatnonzero(is_forced), kept)):
            room = (selector.k or len(is_forced)) - is_forced.sum()
            kept = np.concatenate([kept[is_forced[kept] | (np.cumsum(~is_forced[kept]) <= room)], added])
        space = self.space.keep(kept)
        return Chosen(space, selector.scores_[kept], selector, replace(self._counted, X=space.vectors(self._counted.X)))


def classes_spoken_for(examples: Examples) -> np.ndarray:
    """For each term, the class whose membership correlates best with its presence."""
    held, total = presence(examples.X), examples.weights.sum(dtype=float)
    sizes = total * examples.priors[:, None]
    excess = (examples.members @ held).toarray() - sizes * (examples.weights @ held) / total
    return (excess / np.sqrt(np.maximum(sizes * (total - sizes), 1))).argmax(axis=0).astype(np.int32)
