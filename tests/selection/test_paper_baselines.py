"""LS-SVM, the fuzzy SVM, LPP, consensus groups and weighted voting, each against a plain slow version."""

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.optimize import minimize
from sklearn.base import BaseEstimator
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from textfs.selection import FSADFI, LPP, ConsensusGroups, Ensemble, InformationGain, LeastSquaresSVM, PaperFSADFI
from textfs.selection.own import SelectorAdapter
from textfs.selection.stable.consensus import correlations, dense_groups

pytestmark = pytest.mark.filterwarnings("ignore::textfs.errors.TextfsWarning")


@pytest.mark.parametrize(
    "estimator",
    [
        LeastSquaresSVM(C=100),
        LPP(),
        FSADFI(learner="ls-svm"),
        FSADFI(learner="fuzzy-svm", membership="linear"),
        Ensemble(InformationGain(), runs=2, voting="accuracy"),
    ],
    ids=repr,
)
def test_passes_the_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


def kernel(A, B):
    return np.exp(-np.square(A[:, None] - B).sum(axis=2) / 2)


class PlainLeastSquares(BaseEstimator):
    def fit(self, X, y):
        system = np.block([[0, np.ones(len(y))], [np.ones((len(y), 1)), kernel(X, X) + np.eye(len(y)) / 10]])
        self.X_, self.solution_ = X, np.linalg.solve(system, np.r_[0, 2 * y - 1])
        return self

    def decision_function(self, X):
        return self.solution_[0] + kernel(X, self.X_) @ self.solution_[1:]


class PlainFuzzySVM(PlainLeastSquares):
    """The dual problem, in which each multiplier is at most C times its sample's membership."""

    def fit(self, X, y, sample_weight):
        signs, limits = 2.0 * y - 1, 10 * sample_weight
        Q = kernel(X, X) * np.outer(signs, signs)
        a = minimize(
            lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1), np.zeros(len(y)), jac=True, bounds=[(0, c) for c in limits],
            constraints={"type": "eq", "fun": lambda a: a @ signs}, options={"ftol": 1e-12, "maxiter": 500},
        ).x  # fmt: skip
        free = np.minimum(a, limits - a).argmax()
        self.X_, self.solution_ = X, np.r_[signs[free] - kernel(X, X)[free] @ (a * signs), a * signs]
        return self


@pytest.fixture
def table():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    return (rng.normal(size=(30, 4)) + np.outer(y, [2, 1.5, 1, 2])).round(1), y


def test_the_least_squares_svm_solves_its_system(table):
    X, y = np.vstack([table[0], table[0][:5]]), np.r_[table[1], 1, 1, 1, 0, 0]
    expected = PlainLeastSquares().fit(X, y).decision_function(X + 0.1)
    assert LeastSquaresSVM(C=10).fit(X, y).decision_function(X + 0.1) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "plain", "membership"), [("ls-svm", PlainLeastSquares, "uniform"), ("fuzzy-svm", PlainFuzzySVM, "linear")]
)
def test_fsa_dfi_with_each_learner_agrees_with_a_plain_one(table, name, plain, membership):
    ours, theirs = PaperFSADFI(learner=name, C=10), PaperFSADFI(learner=plain(), membership=membership)
    assert ours.fit(*table).scores_ == pytest.approx(theirs.fit(*table).scores_, abs=0.05)
    assert np.array_equal(ours.selected_, theirs.selected_)


def test_lpp_solves_the_generalised_eigenproblem():
    X = np.random.default_rng(0).normal(size=(40, 5))
    nearest = np.linalg.norm(X[:, None] - X, axis=2).argsort(axis=1)[:, 1:4]
    S = np.array([[j in nearest[i] or i in nearest[j] for j in range(40)] for i in range(40)], float)
    D, centred = np.diag(S.sum(axis=1)), X - X.mean(axis=0)
    values, vectors = linalg.eigh(centred.T @ (D - S) @ centred, centred.T @ D @ centred)
    fitted = LPP(k=2, neighbors=3).fit(X)
    assert fitted.eigenvalues_ == pytest.approx(values[:2])
    assert np.abs(fitted.transform(X)) == pytest.approx(np.abs(centred @ vectors[:, :2]))
    assert LPP(k=9).fit_transform(X.T).shape == (5, 4)


@pytest.fixture
def blocks():
    """Four hidden causes with five noisy copies each, and five columns of noise. The first two decide the class."""
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(150, 4))
    X = np.hstack([np.repeat(causes, 5, axis=1) + 0.4 * rng.normal(size=(150, 20)), rng.normal(size=(150, 5))])
    return X, causes[:, 0] + causes[:, 1] > 0


@pytest.mark.parametrize("reach", [0.15, 0.6, 0.87])
def test_groups_are_those_of_a_plain_mean_shift(blocks, reach):
    X = blocks[0]
    points, peaks = ((X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(len(X))).T, []
    for number, point in enumerate(points):
        for _ in range(21):
            near = np.flatnonzero(points @ point >= reach)
            point = points[near].sum(axis=0) / np.linalg.norm(points[near].sum(axis=0))
        peaks.append(tuple(near) if number in near else number)
    groups = dense_groups(correlations(sparse.csr_array(X)), reach)
    assert (groups[:, None] == groups).tolist() == [[one == other for other in peaks] for one in peaks]


def test_consensus_groups_keep_one_copy_of_each_cause(blocks):
    fitted = ConsensusGroups(k=2, reach=0.6).fit(*blocks)
    assert sorted(fitted.selected_ // 5) == [0, 1]
    assert np.unique(fitted.groups_, return_counts=True)[1].tolist().count(5) == 4


def test_a_weighted_vote_follows_the_accurate_member(blocks):
    X, y = blocks
    members = [SelectorAdapter(lambda X, y, column=column: np.arange(25) == column, k=1) for column in (22, 21, 22, 0)]
    assert Ensemble(members, k=1, runs=3).fit(X, y).selected_ == [22]
    voted = Ensemble(members, k=1, runs=3, voting="accuracy").fit(X, y)
    assert voted.selected_ == [0]
    assert voted.scores_[0] == pytest.approx(voted.weights_[3::4].sum() / voted.weights_.sum())


def test_a_members_weight_is_its_lead_over_chance_on_the_rows_left_out(blocks):
    X, y = blocks
    seen = []

    def first_column(X, y):
        seen.append(X[:, 0])
        return np.arange(25) == 0

    voted = Ensemble(SelectorAdapter(first_column, k=1), k=1, runs=2, voting="accuracy").fit(X, y)
    for values, weight in zip(seen, voted.weights_, strict=True):
        is_in = np.isin(X[:, 0], values)
        svm = LinearSVC(class_weight="balanced").fit(X[is_in, :1], y[is_in])
        assert weight == pytest.approx(balanced_accuracy_score(y[~is_in], svm.predict(X[~is_in, :1])) - 0.5)
