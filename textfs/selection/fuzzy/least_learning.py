"""The least learning machine and its fuzzy form: ridge regression on a random hidden layer.

Reference: 李素姝, 王士同, 李滔, 基于双模糊信息的特征选择算法, 2017, doi 10.3778/j.issn.1673-9418.1610058.
"""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from textfs.selection.base import numbered_classes, samples_in_use, weights_or_ones
from textfs.selection.matrices import Matrix, content_ranks, ranges, require_room
from textfs.selection.parameters import (
    Count,
    Flag,
    Positive,
    PositiveShare,
    check_parameters,
    generator,
    one_of,
    parameterized,
)

PAPER_RIDGE = 2.0**20
Membership = Annotated[str, one_of(("uniform", "linear", "quadratic"))]
Arrival = Annotated[str, one_of(("shuffled", "rows"))]


class HiddenLayer(NamedTuple):
    """Sigmoid nodes that are drawn once and never trained: `slopes` (inputs, nodes) and `offsets` (nodes,)."""

    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def draw(cls, inputs: int, nodes: int, random: np.random.Generator) -> "HiddenLayer":
        return cls(random.uniform(-1, 1, (inputs, nodes)), random.uniform(0, 1, nodes))

    def __call__(self, X: Matrix) -> np.ndarray:
        return expit(X @ self.slopes + self.offsets)


def class_balanced(weights: np.ndarray, y: np.ndarray, total: float) -> np.ndarray:
    """Rescale `weights` so that every class has an equal share of `total`."""
    sums = np.bincount(y, weights)
    return weights * total / (len(sums) * sums[y])


def sample_memberships(
    estimator: Any, X: Matrix, y: np.ndarray, weights: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """How much each sample counts in the fit, by the estimator's `membership`, `sigma`, `arrival` and `balanced`."""
    memberships = weights
    if estimator.membership != "uniform":
        times = np.arange(len(y))
        if estimator.arrival == "shuffled":
            # Rows are often sorted by class, and their order would then act as a class weight.
            ranks = content_ranks(X)
            times = random.permutation(ranks.max() + 1)[ranks]
        if times.any():
            recency = (times / times.max()) ** (2 if estimator.membership == "quadratic" else 1)
            memberships = weights * (estimator.sigma + (1 - estimator.sigma) * recency)
    return class_balanced(memberships, y, weights.sum()) if estimator.balanced else memberships


class Machine(ClassifierMixin, BaseEstimator):
    """A classifier whose `_outputs` aim at 1 for a sample's class and -1 for the others."""

    def _outputs(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _samples(self, X: Any, y: Any, sample_weight: Any, **accepted: Any) -> tuple[Matrix, np.ndarray, np.ndarray]:
        """Check the parameters and the input, and give the samples that have some weight, with class numbers."""
        check_parameters(self)
        X, y = validate_data(self, X, y, dtype=np.float64, **accepted)
        X, y, sample_weight = samples_in_use(X, y, sample_weight)
        self.classes_, y = numbered_classes(type(self).__name__, y)
        return X, y, weights_or_ones(sample_weight, y)

    def decision_function(self, X: Any) -> np.ndarray:
        """Outputs (samples, classes); of two classes, the second's."""
        outputs = self._outputs(X)
        return outputs[:, 1] if outputs.shape[1] == 2 else outputs

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest output, (samples,)."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]


@parameterized
class LeastLearningMachine(Machine):
    """Classifies by ridge regression on `hidden` random sigmoid nodes. A larger `C` fits the samples more closely.

    Each feature is first scaled to [0, 1] by its range in training; sparse input stays sparse.

    Attributes
    ----------
    hidden_layer_ : the nodes, with the scaling folded in, so that they apply to `X` as given.
    coef_ : (hidden, classes) output weights.
    intercept_ : (classes,)

    >>> LeastLearningMachine().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[0.5], [4.5]]).tolist()
    ['a', 'b']
    """

    hidden: Count = 20
    C: Positive = PAPER_RIDGE
    random_state: Any = 0

    membership = "uniform"  # these two are parameters only in the fuzzy form
    balanced = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from `X` (samples, features), `y` (samples,) and optional `sample_weight` (samples,)."""
        X, y, weights = self._samples(X, y, sample_weight, accept_sparse="csr")
        require_room("The hidden layer", max(*X.shape, self.hidden) * self.hidden, "set hidden lower")

        random = generator(self.random_state)
        layer = HiddenLayer.draw(X.shape[1], self.hidden, random)
        low, span = ranges(X)
        slopes = layer.slopes / np.where(span, span, np.inf)[:, None]
        self.hidden_layer_ = HiddenLayer(slopes, layer.offsets - low @ slopes)

        targets = np.where(y[:, None] == np.unique(y), 1, -1)
        # The nodes are close to collinear, and the normal equations would square their condition number.
        ridge = Ridge(1 / self.C, solver="svd")
        ridge.fit(self.hidden_layer_(X), targets, sample_memberships(self, X, y, weights, random))
        self.coef_, self.intercept_ = ridge.coef_.T, ridge.intercept_
        return self

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self.hidden_layer_(X) @ self.coef_ + self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@parameterized
class FuzzyLeastLearningMachine(LeastLearningMachine):
    """A least learning machine in which a sample's error counts by its membership.

    Parameters
    ----------
    membership : "linear" or "quadratic" rises with arrival time from `sigma` to 1; "uniform" is 1 throughout.
    arrival : "rows" if the rows are in order of time, oldest first; "shuffled" draws an order from the seed.
    balanced : rescale the memberships so that every class counts equally.

    >>> drifting = FuzzyLeastLearningMachine(arrival="rows").fit([[0], [1], [0], [1]], ["a", "b", "b", "a"])
    >>> drifting.predict([[0], [1]]).tolist()
    ['b', 'a']
    """

    membership: Membership = "linear"
    sigma: PositiveShare = 0.1
    arrival: Arrival = "shuffled"
    balanced: Flag = False
