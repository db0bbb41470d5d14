"""FSA-DFI: fit a tiny classifier to each feature, then pick the features that best cover one another's mistakes.

Reference: 李素姝, 王士同, 李滔, 基于双模糊信息的特征选择算法, 2017, doi 10.3778/j.issn.1673-9418.1610058.
"""

import warnings
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from textfs.errors import SettingsError, warn
from textfs.learners.products import in_threads
from textfs.option import require_choice
from textfs.progress import stage
from textfs.selection.base import Selection, WeightedSelector, best_first, weights_or_ones
from textfs.selection.filters import document_frequency
from textfs.selection.fuzzy.grades import Grades, blocks, grade_columns, learner_outputs, machine_outputs
from textfs.selection.fuzzy.least_learning import (
    PAPER_RIDGE,
    Arrival,
    HiddenLayer,
    Membership,
    class_balanced,
    sample_memberships,
)
from textfs.selection.fuzzy.least_squares_svm import LeastSquaresSVM
from textfs.selection.information import information_pool
from textfs.selection.matrices import Matrix, ranges, require_room
from textfs.selection.parameters import Count, Flag, Jobs, Positive, PositiveShare, between, generator, parameterized
from textfs.settings import DEFAULT_TERMS

_MOST_SVM_STEPS = 1_000_000  # at the paper's C, classes that overlap take libsvm almost for ever
CACHE_NUMBERS = 2**19  # a block of this size stays in the processor's cache
_FIRST_BATCH = 64
# Gains that are equal on paper differ in their last bits; rounding lets the lowest index win those ties.
_DECIMALS = 10


def _require_learner(name: str, learner: Any) -> None:
    if not hasattr(learner, "fit"):
        require_choice(name, learner, ("llm", "svm", "ls-svm", "fuzzy-svm"))
    elif not (hasattr(learner, "decision_function") or hasattr(learner, "predict_proba")):
        raise SettingsError(
            f"{type(learner).__name__} gives no class scores: "
            "choose a learner that has decision_function or predict_proba."
        )


_Learner = Annotated[Any, _require_learner]
_Percent = Annotated[float, between(0, 100)]


@parameterized
class FSADFI(WeightedSelector):
    """`fsa-dfi`: `k` complementary terms, with the settings that suit text.

    Parameters
    ----------
    k : the most columns to keep. With None and no `min_rate`, it keeps all that add anything.
    pool : search only this many columns, the best by information gain; None searches all.
    min_rate : the paper's E. Stop before a column whose contribution rate is at most this many percent.
    sharpness : the paper's lambda, the slope of the sigmoid that turns a margin into a grade.
    balanced : let every class count equally, both in the fits and in the cover.
    learner : "llm" (the fuzzy least learning machine), "svm" (scikit-learn's), "ls-svm" and "fuzzy-svm" (with `C`,
        and an RBF kernel of sigma 1; only the second uses `membership`), or a scikit-learn classifier with
        `decision_function` or `predict_proba`. All but "llm" are fitted column by column: set `pool` on text.
    min_df : pass over columns with fewer non-zero entries, which the learner would overfit, if `k` others remain.
    hidden, C, membership, sigma, arrival : as in `FuzzyLeastLearningMachine`.

    Attributes
    ----------
    selected_ : (kept,) columns in the order picked. Constant columns are left out.
    scores_ : (features,) contribution rates: by how many percent a column enlarged the cover when it was picked, or
        would enlarge the final cover. The first pick has 100.
    n_contributing_ : how many of `selected_` enlarged the cover. Any others fill up to `k`, by their own mean grade.

    >>> X = [[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0], [0, 0, 0]]
    >>> FSADFI(k=2).fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).selected_
    array([0, 2])
    """

    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    min_rate: _Percent | None = None
    sharpness: Positive = 2.0
    balanced: Flag = True
    learner: _Learner = "llm"
    hidden: Count = 20
    C: Positive = 1.0
    membership: Membership = "uniform"
    sigma: PositiveShare = 0.1
    arrival: Arrival = "shuffled"
    random_state: Any = 0
    n_jobs: Jobs | None = None
    min_df: Count = 3

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        require_room("The hidden layer", 100 * self.hidden, "set hidden lower")
        weights, random = weights_or_ones(sample_weight, y), generator(self.random_state)
        layer = HiddenLayer.draw(1, self.hidden, random)
        memberships = sample_memberships(self, X, y, weights, random)
        if self.balanced:
            weights = class_balanced(weights, y, weights.sum())
        pool = information_pool(X, y, self.pool, sample_weight)
        self.preselected_ = "ig", len(pool)
        common = pool[document_frequency(X, sample_weight=sample_weight)[pool] >= self.min_df]
        if self.min_df > 1 and len(common) >= (self.k or DEFAULT_TERMS):
            pool = common
        X = sparse.csc_array(X)
        candidates = pool[ranges(X)[1][pool] > 0]
        if not len(candidates):
            warn("Every column is constant, so FSA-DFI keeps the first.")
            self.n_contributing_ = 0
            return Selection(pool[:1], np.zeros(X.shape[1]))

        X = X[:, candidates]
        if self.learner == "llm":
            outputs, numbers = machine_outputs(y, memberships, layer, self.C), CACHE_NUMBERS
        else:
            fuzzy = SVC(C=self.C, gamma=0.5, max_iter=_MOST_SVM_STEPS)
            named = {"svm": SVC(), "ls-svm": LeastSquaresSVM(self.C), "fuzzy-svm": fuzzy}
            learner = named[self.learner] if isinstance(self.learner, str) else self.learner
            outputs, numbers = learner_outputs(y, weights if self.learner == "ls-svm" else memberships, learner), 1
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            grades = grade_columns(X, y, outputs, numbers, self.sharpness)
        return self._from_pool(candidates, *self._search(Cover(grades, weights), len(candidates)))

    def _search(self, cover: "Cover", candidates: int) -> Selection:
        columns, limit = np.arange(candidates), min(self.k or candidates, candidates)
        wanted = limit if self.k and self.min_rate is None else None
        alone = cover.gains(columns)
        picks: dict[int, float] = {}
        with stage("Picking terms", wanted) as progress:
            for column, gain in _lazy_greedy(cover, alone.copy()):
                rate = 100 * gain / cover.size if picks else 100.0
                if picks and rate <= (self.min_rate or 0):
                    break
                picks[column] = rate
                cover.add(column)
                progress.advance()
                if len(picks) == limit:
                    break
        order = np.fromiter(picks, np.intp)
        rates = 100 * cover.gains(columns) / (cover.size or 1)
        rates[order], self.n_contributing_ = list(picks.values()), len(picks)

        wanted = wanted or max(len(order), 1)
        if len(order) < wanted < candidates:
            warn(
                f"FSA-DFI found nothing more to cover after {len(order)} terms, and filled up to {wanted} "
                "with the terms that are best on their own: ask for fewer to keep only the complementary ones."
            )
        spare = np.setdiff1d(best_first(alone), order, assume_unique=True)  # which keeps their order
        return Selection(np.append(order, spare)[:wanted], rates)


@parameterized
class PaperFSADFI(FSADFI):
    """`fsa-dfi-paper`: FSA-DFI as published. It stops by itself, once a column would add at most `min_rate` percent.

    >>> X = [[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0], [0, 0, 0]]
    >>> PaperFSADFI(membership="uniform").fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).scores_.round(1)
    array([100. ,   0. ,  14.5])
    """

    k: int | None = None
    min_rate: _Percent | None = 0.1
    balanced: Flag = False
    C: Positive = PAPER_RIDGE
    membership: Membership = "linear"
    min_df: Count = 1


class Cover:
    """Each sample's best grade among the features added so far. Sizes and gains are weighted means over the samples."""

    def __init__(self, grades: Grades, weights: np.ndarray) -> None:
        self._grades, self._weights = grades, weights / weights.sum()
        self._lengths = np.diff(grades.present.indptr)
        self._offsets = 2 * np.unique(grades.y)  # which keep the classes apart in one sorted array
        self._ceilings = grades.absent.max(axis=0)[grades.y]
        self._raise_to(np.zeros(len(weights)))

    def add(self, column: int) -> None:
        self._raise_to(np.maximum(self._levels, self._grades.of(column)))

    def _raise_to(self, levels: np.ndarray) -> None:
        """Also sort the samples that a zero entry could still raise by class and level, with running sums over them."""
        self._levels, self.size = levels, self._weights @ levels
        rows = np.flatnonzero(levels < self._ceilings)
        keys = self._offsets[self._grades.y[rows]] + levels[rows]
        order = np.argsort(keys)
        rows, self._keys = rows[order], keys[order]
        self._weight_below = np.append(0, np.cumsum(self._weights[rows]))
        self._level_below = np.append(0, np.cumsum(self._weights[rows] * levels[rows]))

    def gains(self, columns: np.ndarray) -> np.ndarray:
        """How much each of `columns` would add to the size."""
        parts = [columns[block] for block in blocks(self._lengths[columns] + len(self._offsets), CACHE_NUMBERS)]
        return np.concatenate(list(in_threads(self._block_gains, parts, None if len(parts) > 3 else 1)))

    def _block_gains(self, columns: np.ndarray) -> np.ndarray:
        present, absent = self._grades.present, self._grades.absent[columns]
        # First as if every entry were zero: a class's grade lifts the samples of that class that lie below it.
        first, last = self._keys.searchsorted(self._offsets), self._keys.searchsorted(self._offsets + absent)
        weight = self._weight_below[last] - self._weight_below[first]
        as_zeros = (absent * weight - (self._level_below[last] - self._level_below[first])).sum(axis=1)

        # Then put right the entries that are not.
        lengths = self._lengths[columns]
        starts = np.cumsum(lengths) - lengths
        entries = (present.indptr[columns] - starts).repeat(lengths) + np.arange(lengths.sum())
        rows = present.indices[entries].astype(np.intp)
        levels, counted = self._levels[rows], absent[np.arange(len(columns)).repeat(lengths), self._grades.y[rows]]
        change = np.maximum(present.data[entries], levels) - np.maximum(counted, levels)
        return np.maximum(as_zeros + np.add.reduceat(change * self._weights[rows], starts), 0).round(_DECIMALS)


def _lazy_greedy(cover: Cover, bounds: np.ndarray) -> Iterator[tuple[int, float]]:
    """Yield the column with the highest gain, and that gain, until nothing gains. `bounds` start as the gains.

    The caller adds each to the cover. A gain can only fall as the cover grows, so an old gain is an upper bound, and
    only columns whose bound beats the best fresh gain are looked at again.
    """
    while bounds.any():
        best = int(bounds.argmax())
        yield best, bounds[best]
        bounds[best] = 0
        stale, size, to_beat = np.flatnonzero(bounds > 0), _FIRST_BATCH, 0
        while len(stale):
            batch, stale = np.split(stale[np.argpartition(-bounds[stale], min(size, len(stale)) - 1)], [size])
            bounds[batch] = np.minimum(bounds[batch], cover.gains(batch))
            to_beat = max(to_beat, bounds[batch].max())
            stale, size = stale[bounds[stale] >= to_beat], 4 * size
