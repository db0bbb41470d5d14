"""IGISCA and IGSCA as published (文武, 万玉辉, 文志云: 基于正余弦算法的文本特征选择)."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import gen_batches

from textfs.learners.products import in_threads
from textfs.option import require_choice
from textfs.selection.base import Selection, best_first
from textfs.selection.filters import information_gain
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import Count, Share, parameterized
from textfs.selection.sine_cosine.fitness import by_term_and_class, class_positions, unit_rows, unit_scales
from textfs.selection.sine_cosine.search import Found, SineCosineSearch, waves
from textfs.settings import CLOSEST_DISTANCE, DEFAULT_TERMS, TrainSettings

_HELD_OUT = 0.3
_QUERIES_AT_ONCE = 160
_TIE = 5e-7  # single precision cannot tell closer similarities apart


def _require_classifier(name: str, classifier: Any) -> None:
    if not hasattr(classifier, "fit"):
        require_choice(name, classifier, ("nb", "knn"))


_Classifier = Annotated[Any, _require_classifier]


@parameterized
class PaperIGISCA(SineCosineSearch):
    """`igisca-paper`: information gain picks `pool` terms (by default twice `k`), and a search with inertia thins them.

    fitness = alpha * (1 - accuracy) + (1 - alpha) * kept / pool, with accuracy on a stratified 30% of the samples.
    `fitness` is "nb" or "knn", which are built in, or any scikit-learn classifier, which is refitted for
    each individual. `accuracies_` (generations, population) holds every accuracy, with NaN where KNN gave up
    on a subset that could no longer beat the best.

    >>> X = np.array([[1, 0, 1], [0, 1, 1]] * 10)
    >>> len(PaperIGISCA(k=2, iterations=5).fit(X, [0, 1] * 10).selected_)
    2
    """

    fitness: _Classifier = "nb"
    neighbors: Count = TrainSettings.neighbors

    @property
    def idle_parameters(self) -> list[str]:
        """Those that this fitness does not read."""
        return [name for name, reader in (("nb_alpha", "nb"), ("neighbors", "knn")) if self.fitness != reader]

    def _preselect(self, X: Matrix, y: np.ndarray) -> tuple[str, np.ndarray]:
        self._gains = information_gain(X, y)
        return "ig", best_first(self._gains, self.pool or 2 * (self.k or DEFAULT_TERMS))

    def _generations(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> Iterator[Found]:
        holdout = Holdout(X, y, rng, self.fitness, self.nb_alpha, self.neighbors)
        self.accuracies_ = np.empty((0, self.population))

        def errors(to_beat: float, masks: np.ndarray) -> np.ndarray:
            allowed = (to_beat - (1 - self.alpha) * masks.mean(axis=1)) / max(self.alpha, 1e-12)
            self.accuracies_ = np.vstack([self.accuracies_, holdout.accuracies(masks, allowed)])
            return 1 - self.accuracies_[-1]

        positions = rng.random((self.population, X.shape[1]), dtype=np.float32)
        if not (positions > 0.5).any():
            positions[0] = 1
        best = self._ranked(positions, 0.5, partial(errors, np.inf))[0]
        yield best
        for amplitude, inertia in self._schedule():
            positions = np.clip(inertia * positions + amplitude * waves(rng, positions, best.position), 0, 1)
            best = min(best, *self._ranked(positions, 0.5, partial(errors, best.fitness)), key=Found.cost)
            yield best

    def _report(self, best: Found) -> Selection:
        """Keep the order and scores of the pre-selection."""
        return Selection(self.pool_[best.mask], self._gains)


@parameterized
class IGSCA(PaperIGISCA):
    """`igsca`: the paper's baseline, the same search with no inertia decay and accuracy alone as its fitness."""

    w_max: Share = 1.0
    w_min: Share = 1.0
    alpha: Share = 1.0


class Holdout:
    """The accuracy of subsets on a stratified 30% of the documents, under "nb", "knn" or a scikit-learn classifier.

    A held-out document with no term of a subset counts as wrong, as it does for a saved model.
    """

    def __init__(
        self,
        X: sparse.csr_array,
        y: np.ndarray,
        rng: np.random.Generator,
        classifier: Any,
        nb_alpha: float,
        neighbors: int,
    ) -> None:
        is_held = class_positions(y, rng) < np.round(_HELD_OUT * np.bincount(y))[y]
        is_tested = is_held if is_held.any() else ~is_held  # classes of one document can spare none
        X = X if classifier == "knn" else X.astype(float)
        self._X, self._y = X[~is_held].tocsc(), y[~is_held]
        self._X_test, self._y_test = X[is_tested].tocsc(), y[is_tested]
        self._by_class, self._class_sizes = by_term_and_class(self._X, self._y), np.bincount(self._y)
        self._classifier, self._nb_alpha, self._neighbors = classifier, nb_alpha, neighbors
        self._mistakes = np.zeros_like(self._y_test)

    def accuracies(self, masks: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """For `masks` (individuals, pool). KNN gives NaN for one whose error rate is above what it is `allowed`."""
        most_wrong = allowed * len(self._y_test) + 1e-6 if self._classifier == "knn" else np.full(len(masks), np.inf)
        is_wrong = np.array(list(in_threads(lambda task: self._wrong(*task), zip(masks, most_wrong, strict=True))))
        self._mistakes += is_wrong.sum(axis=0)
        return np.where(is_wrong.sum(axis=1) > most_wrong, np.nan, (~is_wrong).mean(axis=1))

    def _wrong(self, mask: np.ndarray, most: float) -> np.ndarray:
        """Which held-out documents are wrong, as far as it takes to find more than `most`."""
        test, is_answered = unit_rows(self._X_test, mask)
        is_wrong = ~is_answered
        if is_wrong.all() or is_wrong.sum() > most:
            return is_wrong
        if self._classifier == "nb":
            return is_wrong | (self._bayes(test, mask) != self._y_test)
        train = unit_rows(self._X, mask)[0]
        if self._classifier != "knn":
            fitted = clone(self._classifier).fit(train.tocsr(), self._y)
            return is_wrong | (fitted.predict(test.tocsr()) != self._y_test)
        train, test = train.toarray(), test.toarray()
        hardest_first = best_first(self._mistakes)
        for block in gen_batches(len(test), _QUERIES_AT_ONCE):
            queries = hardest_first[block]
            is_wrong[queries] = self._vote(test[queries] @ train.T) != self._y_test[queries]
            if is_wrong.sum() > most:
                break
        return is_wrong

    def _bayes(self, test: sparse.csc_array, mask: np.ndarray) -> np.ndarray:
        classes = len(self._class_sizes)
        train = self._by_class[mask.repeat(classes)]
        sums = (train @ unit_scales(train.T)).reshape(-1, classes) + self._nb_alpha
        return (test @ np.log(sums / sums.sum(axis=0)) + np.log(self._class_sizes)).argmax(axis=1)

    def _vote(self, similarity: np.ndarray) -> np.ndarray:
        """Each query's class by its nearest neighbours, with all that tie for the last place; -1 if it has none."""
        place = -min(self._neighbors, len(self._y))
        floor = np.maximum(np.partition(similarity, place)[:, place, None] - _TIE, 1e-30)
        queries, voters = np.divmod(np.flatnonzero(similarity >= floor), len(self._y))
        weights = 1 / np.maximum(1 - similarity[queries, voters].astype(float), CLOSEST_DISTANCE)
        votes = np.zeros((len(similarity), len(self._class_sizes)))
        np.add.at(votes, (queries, self._y[voters]), weights)
        return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
