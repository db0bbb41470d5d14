"""Ensemble selection: run selectors on resamples of the data, and let their rankings vote.

Reference: 李云's survey of stable feature selection; the vote follows Saeys, Abeel and Van de Peer, 2008.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.preprocessing import normalize
from sklearn.utils.validation import has_fit_parameter

from textfs.errors import SettingsError, warn
from textfs.learners.svm import fit_svm
from textfs.option import require_number, require_whole
from textfs.progress import stage
from textfs.runtime.deadline import Deadline
from textfs.selection.base import Selection, Selector, WeightedSelector, best_first
from textfs.selection.filters import DECIMALS
from textfs.selection.matrices import Matrix, content_ranks
from textfs.selection.parameters import Count, PositiveShare, generator, one_of, parameterized
from textfs.settings import DEFAULT_TERMS, VOTINGS, TrainSettings

_Voting = Annotated[str, one_of(VOTINGS)]


class Wrapper(Selector):
    """A selector that is built on others. It accepts the input that all of its members accept."""

    def _members(self) -> list[Any]:
        raise NotImplementedError

    def _checked_members(self) -> list[Selector]:
        members = self._members()
        if not members or not all(isinstance(member, Selector) for member in members):
            raise SettingsError(
                f"{type(self).__name__} is built on selectors of textfs.selection, such as InformationGain(), "
                f"not on {members!r}."
            )
        return members

    @property
    def _positive_only(self) -> bool:  # type: ignore[override]
        return any(getattr(member, "_positive_only", False) for member in self._members())


def taking_no_weights(selector: Selector) -> list[str]:
    """The names of the selectors, inside this one or else itself, that sample weights would not reach."""
    members = selector._checked_members() if isinstance(selector, Wrapper) else []
    inside = [name for member in members for name in taking_no_weights(member)]
    return inside or ([] if has_fit_parameter(selector, "sample_weight") else [type(selector).__name__])


@parameterized
class Ensemble(Wrapper, WeightedSelector):
    """Keeps the columns with the best mean rank over every selector on every resample.

    A member ranks its `selected_` in order, and all other columns tie for last. The ensemble keeps as many columns as
    its members do on average, and at most `k`.

    Parameters
    ----------
    selectors : one selector, or a list. A member's `k` below the ensemble's is raised to it, and each member gets a
        seed of its own. A member's `max_time` is the budget of the whole ensemble.
    runs : the number of resamples. With 1, the selectors all see the whole data.
    fraction : the share of each class in a resample, drawn without replacement. Copies of a row stay together.
    voting : "rank" counts the members equally. "accuracy" weighs each by how far a linear SVM on its columns beats
        chance on the rows that its resample left out.

    Attributes
    ----------
    scores_ : (features,) the mean vote: 1 if every member put the column first, 0 if none kept it.
    subsets_ : each member's `selected_`. There are fewer if time ran out or a stop was requested.
    weights_ : each member's weight in the vote.
    stopped_early_ : whether that cost members, or cut one short.

    >>> from textfs.selection.filters import ChiSquare, InformationGain
    >>> X, y = [[1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 0, 1]], ["a", "a", "b", "b"]
    >>> Ensemble([InformationGain(), ChiSquare()], k=2, runs=1).fit(X, y).selected_
    array([1, 2])
    """

    selectors: Selector | Sequence[Selector]
    k: int | None = DEFAULT_TERMS
    runs: Count = 20
    random_state: Any = 0
    fraction: PositiveShare = 0.8
    voting: _Voting = "rank"

    def _members(self) -> list[Any]:
        return list(self.selectors) if isinstance(self.selectors, list | tuple) else [self.selectors]

    @property
    def _needs_labels(self) -> bool:  # type: ignore[override]
        return self.voting == "accuracy" or any(getattr(member, "_needs_labels", False) for member in self._members())

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        selectors = self._members()
        unreached = ", ".join(taking_no_weights(self))
        if sample_weight is not None and unreached:
            warn(f"The sample weights do not reach {unreached}, which takes none.")
        limits = [limit for selector in selectors for limit in _parameters(selector, "max_time").values()]
        for limit in limits:
            require_number("max_time", limit)
        deadline = Deadline(min(filter(None, limits), default=None), abandons=True)

        ranks, planned = content_ranks(X), self.runs * len(selectors)
        seeds = generator(self.random_state).integers(2**31, size=self.runs).tolist()
        self.subsets_: list[np.ndarray] = []
        merits: list[float] = []
        with stage("Ensemble members", planned, stoppable=True) as progress:
            for seed, selector in product(seeds, selectors):
                seconds = max(deadline.left, 1e-3) / (planned - len(merits))
                member = self._member(selector, seed, seconds if seconds < math.inf else None)
                rows = _resample(ranks, y, self.fraction if self.runs > 1 else 1, seed)
                if sample_weight is None or taking_no_weights(member):
                    member.fit(X[rows], y[rows])
                else:
                    member.fit(X[rows], y[rows], sample_weight=sample_weight[rows])
                self.subsets_.append(member.selected_)
                self.preselected_ = member.preselected_
                merits.append(_merit(X[:, member.selected_], y, rows) if self.voting == "accuracy" else 1)
                self.stopped_early_ |= member.stopped_early_
                progress.advance()
                if deadline.is_over():
                    break
        if len(merits) < planned:
            self.stopped_early_ = True
            warn(f"The ensemble stopped early, with {len(merits)} of its {planned} members.")

        self.weights_ = np.array(merits, float) if any(merits) else np.ones(len(merits))
        votes = rank_votes(self.subsets_, X.shape[1], self.weights_)
        usual_size = round(sum(map(len, self.subsets_)) / len(merits))
        return Selection(best_first(votes, min(self.k or usual_size, usual_size)), votes)

    def _member(self, selector: Selector, seed: int, seconds: float | None) -> Any:
        changes: dict[str, Any] = dict.fromkeys(_parameters(selector, "random_state"), seed)
        changes |= dict.fromkeys(_parameters(selector, "max_time"), seconds)
        for name, size in _parameters(selector, "k").items():
            require_whole("k", size)
            if size and self.k:
                changes[name] = max(size, self.k)
        return clone(selector).set_params(**changes)


def rank_votes(orders: Sequence[np.ndarray], features: int, weights: np.ndarray) -> np.ndarray:
    """The mean vote (features,) of `orders`, which each list some columns best first.

    A vote is the column's rank, scaled so that the first has 1 and those left out, at their average rank, have 0.
    """
    votes = np.zeros(features)
    for order, weight in zip(orders, weights, strict=True):
        votes[order] += weight * (1 - np.arange(len(order)) / ((features + len(order) - 1) / 2))
    return (votes / weights.sum()).round(DECIMALS)


def _merit(X: Matrix, y: np.ndarray, rows: np.ndarray) -> float:
    """By how much an SVM fitted on `rows` beats chance on the others, in the mean recall of their classes."""
    others = np.delete(np.arange(len(y)), rows)
    if not len(others):
        return 0.0
    X = normalize(X) if sparse.issparse(X) else X
    predicted = fit_svm(X[rows], y[rows], TrainSettings.svm_c, seed=0).predict(X[others])
    recall = recall_score(y[others], predicted, labels=np.unique(y[others]), average="macro")
    return max(0.0, recall - 1 / (y.max() + 1))


def _parameters(selector: Selector, name: str) -> dict[str, Any]:
    """The parameters called `name`, of the selector itself or of one inside it."""
    return {path: value for path, value in selector.get_params().items() if path.rpartition("__")[2] == name}


def _resample(ranks: np.ndarray, y: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """The rows of `fraction` of each class's distinct samples, and at least one."""
    lots = np.random.default_rng(seed).permutation(ranks.max() + 1)[ranks]
    last_drawn = []
    for label in range(y.max() + 1):
        distinct = np.unique(lots[y == label])
        last_drawn.append(distinct[max(1, round(fraction * len(distinct))) - 1])
    return np.flatnonzero(lots <= np.array(last_drawn)[y])
