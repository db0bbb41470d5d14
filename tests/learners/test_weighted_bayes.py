from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from textfs.learners.descent import lbfgs_steps
from textfs.learners.examples import Examples
from textfs.learners.products import for_products, using_cores
from textfs.learners.svm import quick_svm
from textfs.learners.weighted_bayes import Objective, dealt_folds, fit, log_ratios
from textfs.progress import Observer, observing
from textfs.runtime.deadline import Deadline
from textfs.settings import TrainSettings


def bags(seed, documents=60, terms=12, classes=3):
    rng = np.random.default_rng(seed)
    y = np.r_[np.arange(classes), rng.integers(classes, size=documents - classes)]
    rates = rng.random((classes, terms))
    return sparse.csr_array(normalize(rng.poisson(rates[y])), dtype=np.float32), y


def fit_weighted_bayes(X, y):
    scorer = fit(Examples.of(X, y), TrainSettings())
    return scorer.weights, scorer.bias


def plain_ratios(X, y, classes, smoothing):
    columns = [
        MultinomialNB(alpha=smoothing).partial_fit(X, y == label, [False, True]).feature_log_prob_
        for label in range(classes)
    ]
    ratios = np.array([inside - outside for outside, inside in columns]).T
    return ratios - ratios.mean(axis=1, keepdims=True)


@given(st.integers(0, 1000), st.integers(2, 4))
def test_ratios_are_those_of_one_naive_bayes_for_each_class(seed, classes):
    X, y = bags(seed, classes=classes)
    assert log_ratios((Examples.of(X, y).members @ X).T.toarray(), 0.3) == pytest.approx(
        plain_ratios(X, y, classes, 0.3), abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("most_pairs", [0, 100])
def test_the_loss_and_its_slope_equal_a_plain_version(most_pairs, monkeypatch):
    monkeypatch.setattr("textfs.learners.weighted_bayes.MOST_PAIRS", most_pairs)
    X, y = bags(0)
    objective, folds = Objective(Examples.of(X, y), 2.0), dealt_folds(y)
    ratios = [plain_ratios(X[folds != fold], y[folds != fold], 3, 2 * X.data.mean()) for fold in range(5)]
    shares = np.bincount(y)[y] ** -0.5

    def plain_loss(point):
        bias, s, u, w, v = (part.astype(float) for part in objective.parameters(point))
        scores = [
            row @ (ratios[fold] * (np.exp(s + u + w) + (v if most_pairs else 0))) + bias
            for row, fold in zip(X.toarray(), folds, strict=True)
        ]
        loss = -(shares / shares.mean()) @ log_softmax(scores, axis=1)[np.arange(len(y)), y]
        return loss + 0.1 * (s**2).sum() + (u**2).sum() + 5 * (w**2).sum() + 40 * len(y) / X.nnz * (v**2).sum()

    point = np.random.default_rng(0).normal(0, 0.3, len(objective.start))
    loss, slope = objective(point)
    assert loss == pytest.approx(plain_loss(point), rel=1e-4)
    steps = 0.01 * np.eye(len(point))
    assert slope == pytest.approx([(plain_loss(point + h) - plain_loss(point - h)) / 0.02 for h in steps], abs=0.01)


def test_terms_that_say_the_same_thing_are_not_counted_again():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    weak, strong = (np.where(rng.random(len(y)) < share, y, 1 - y) for share in (0.65, 0.9))
    X = sparse.csr_array(normalize(np.hstack([np.eye(2)[weak]] * 8 + [np.eye(2)[strong]])))
    weights, bias = fit_weighted_bayes(X[:2000], y[:2000])
    assert np.mean((X[2000:] @ weights + bias).argmax(axis=1) == y[2000:]) > 0.87
    assert MultinomialNB().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) < 0.7


def test_one_document_a_class_is_enough():
    weights, bias = fit_weighted_bayes(sparse.csr_array(np.eye(3)), np.arange(3))
    assert (weights + bias).argmax(axis=1).tolist() == [0, 1, 2]


def test_long_rows_multiply_the_same_in_either_layout():
    X, weights = bags(0, terms=600)[0], np.random.default_rng(0).random((600, 3))
    assert for_products(X).format == "csc"
    assert for_products(X) @ weights == pytest.approx(X @ weights)


@pytest.mark.parametrize("classes", [2, 3, 70])
def test_the_quick_svm_nears_scikit_learns(classes):
    X, y = bags(0, 300, 40, classes)
    expected = LinearSVC(class_weight="balanced", tol=1e-6).fit(X, y).decision_function(X)
    for steps, tolerance in ((10, 0.15), (60, 0.002)):
        scores = quick_svm(Examples.of(X, y), 1.0, steps).scores(X)
        assert (scores[:, 1] if classes == 2 else scores) == pytest.approx(expected, abs=tolerance)


def test_threads_change_no_weight():
    X, y = bags(0, 400, 200, 70)
    with using_cores(3):
        threaded = fit_weighted_bayes(X, y)
    assert np.array_equal(threaded[0], fit_weighted_bayes(X, y)[0])


class Steps(Observer):
    count = 0

    def advance(self, steps=1):
        self.count += steps


def test_a_late_fit_settles_for_two_steps():
    deadline = Deadline(0)
    with observing(steps := Steps()), deadline.applied():
        weights, _ = fit_weighted_bayes(*bags(0))
    assert deadline.has_cut and weights.any()
    assert steps.count == 2 + 1  # and the SVM's one block


@given(st.integers(0, 1000))
def test_twenty_steps_get_about_as_far_as_scipys(seed):
    objective = Objective(Examples.of(*bags(seed)), 2.0)
    start = objective.start
    *_, ours = islice(lbfgs_steps(objective, start), 20)
    theirs = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 20, "maxcor": 4})
    assert objective(ours)[0] == pytest.approx(theirs.fun, rel=0.01)
