"""FSA-DFI: fit a tiny classifier to each feature, then pick the features that best cover one another's mistakes.

Reference: 李素姝, 王士同, 李滔, 基于双模糊信息的特征选择算法, 2017, doi 10.3778/j.issn.1673-9418.1610058.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from textfs.errors import SettingsError, TextfsWarning
from textfs.runtime.progress import stage
from textfs.selection.base import Matrix, Selection, WeightedSelector, best_first
from textfs.selection.filters import document_frequency
from textfs.selection.fuzzy.coverage import Cover, lazy_greedy
from textfs.selection.fuzzy.least_learning import (
    PAPER_RIDGE,
    HiddenLayer,
    class_balanced,
    require_machine,
    sample_memberships,
)
from textfs.selection.fuzzy.least_squares_svm import LeastSquaresSVM
from textfs.selection.fuzzy.memberships import Grades, learner_grades, machine_grades
from textfs.selection.levels import information_pool
from textfs.selection.matrices import generator, require_given, require_jobs, require_room
from textfs.settings import DEFAULT_TERMS, require_choice, require_number, require_whole

LEARNERS = ("llm", "svm", "ls-svm", "fuzzy-svm")
_MOST_SVM_STEPS = 1_000_000  # at the paper's C, classes that overlap take libsvm almost for ever


@dataclass(repr=False, eq=False)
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
    pool: int | None = None
    min_rate: float | None = None
    sharpness: float = 2.0
    balanced: bool = True
    learner: Any = "llm"
    hidden: int = 20
    C: float = 1.0
    membership: str = "uniform"
    sigma: float = 0.1
    arrival: str = "shuffled"
    random_state: Any = 0
    n_jobs: int | None = None
    min_df: int = 3

    def _check_parameters(self) -> None:
        require_machine(self)
        require_room("The hidden layer", 100 * self.hidden, "set hidden lower")
        require_whole("pool", self.pool)
        require_number("min_rate", self.min_rate, 0, 100, closed=True)
        require_given(self, "sharpness", "min_df")
        require_whole("min_df", self.min_df)
        require_number("sharpness", self.sharpness)
        require_jobs(self.n_jobs)
        if not hasattr(self.learner, "fit"):
            require_choice("learner", self.learner, LEARNERS)
        elif not (hasattr(self.learner, "decision_function") or hasattr(self.learner, "predict_proba")):
            raise SettingsError(
                f"{type(self.learner).__name__} gives no class scores: "
                "choose a learner that has decision_function or predict_proba."
            )

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        self._check_parameters()
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        random = generator(self.random_state)
        layer = HiddenLayer.draw(1, self.hidden, random)
        memberships = sample_memberships(self, X, y, weights, random)
        pool = information_pool(X, y, self.pool, sample_weight)
        self.preselected_ = "ig", len(pool)
        common = pool[document_frequency(X, sample_weight=sample_weight)[pool] >= self.min_df]
        if self.min_df > 1 and len(common) >= (self.k or DEFAULT_TERMS):
            pool = common
        columns = sparse.csc_array(X if len(pool) == X.shape[1] else X[:, pool])
        if self.learner == "llm":
            grades = machine_grades(columns, y, memberships, layer, self.C, self.sharpness, self.n_jobs)
        else:
            fuzzy = SVC(C=self.C, gamma=0.5, max_iter=_MOST_SVM_STEPS)
            named = {"svm": SVC(), "ls-svm": LeastSquaresSVM(self.C), "fuzzy-svm": fuzzy}
            learner = named[self.learner] if isinstance(self.learner, str) else self.learner
            if self.learner == "ls-svm":
                memberships = class_balanced(weights, y, weights.sum()) if self.balanced else weights
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                grades = learner_grades(columns, y, memberships, learner, self.sharpness, self.n_jobs)
        order, rates = self._search(grades, class_balanced(weights, y, 1) if self.balanced else weights)
        scores = np.zeros(X.shape[1])
        scores[pool] = rates
        return Selection(pool[order], scores)

    def _search(self, grades: Grades, weights: np.ndarray) -> Selection:
        rates = np.zeros(len(grades.varies))
        candidates = np.flatnonzero(grades.varies)
        self.n_contributing_ = 0
        if not len(candidates):
            warnings.warn("Every column is constant, so FSA-DFI keeps the first.", TextfsWarning, stacklevel=2)
            return Selection(np.arange(1), rates)

        cover = Cover(grades, weights, self.n_jobs)
        alone = cover.gains(candidates)
        limit = min(self.k or len(candidates), len(candidates))
        picks: dict[int, float] = {}
        with stage("Picking terms", limit if self.k and self.min_rate is None else None) as progress:
            for column, gain in lazy_greedy(cover, candidates, alone):
                rate = 100 * gain / cover.size if picks else 100.0
                if picks and rate <= (self.min_rate or 0):
                    break
                picks[column] = rate
                cover.add(column)
                progress.advance()
                if len(picks) == limit:
                    break
        order = np.fromiter(picks, dtype=np.intp)
        self.n_contributing_ = len(order)
        if picks:
            rates[candidates] = 100 * cover.gains(candidates) / cover.size
            rates[order] = list(picks.values())

        wanted = limit if self.k and self.min_rate is None else max(len(order), 1)
        if len(order) < wanted:
            spare = candidates[best_first(alone)]
            order = np.concatenate([order, spare[~np.isin(spare, order)]])[:wanted]
            if wanted < len(candidates):
                warnings.warn(
                    f"FSA-DFI found nothing more to cover after {len(picks)} terms, and filled up to {wanted} "
                    "with the terms that are best on their own: ask for fewer to keep only the complementary ones.",
                    TextfsWarning,
                    stacklevel=2,
                )
        return Selection(order, rates)


@dataclass(repr=False, eq=False)
class PaperFSADFI(FSADFI):
    """`fsa-dfi-paper`: FSA-DFI as published. It stops by itself, once a column would add at most `min_rate` percent.

    >>> X = [[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0], [0, 0, 0]]
    >>> PaperFSADFI(membership="uniform").fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).scores_.round(1)
    array([100. ,   0. ,  14.5])
    """

    k: int | None = None
    min_rate: float | None = 0.1
    balanced: bool = False
    C: float = PAPER_RIDGE
    membership: str = "linear"
    min_df: int = 1
