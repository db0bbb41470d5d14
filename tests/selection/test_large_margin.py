"""Lmba and SQP-FW, against plain loops, numerical gradients and a general solver."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime, minimize

from textfs import settings
from textfs.errors import LimitError
from textfs.selection import SQPFW, Ensemble, Lmba
from textfs.selection.large_margin import lmba, neighbors, sqp_fw

both = pytest.mark.parametrize("method", [Lmba, SQPFW])


@pytest.fixture
def table():
    """Scaled as the selectors scale it. One class has a single hit, and one has none."""
    X, y = np.random.default_rng(0).normal(size=(15, 4)), np.array([0] * 6 + [1] * 6 + [2, 2, 3])
    X[:, 0] += y
    return (X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(8), y


def distance(X, weights, one, other):
    return weights @ (X[one] - X[other]) ** 2


def nearest(X, y, weights, same):
    others = ([j for j in range(len(y)) if j != i and (y[i] == y[j]) == same] for i in range(len(y)))
    return [sorted(own, key=lambda j: distance(X, weights, i, j))[:2] for i, own in enumerate(others)]


def leads(X, weights, hits, misses):
    """For each sample, hit and miss: the sample, and how much farther the miss is."""
    triples = [(i, hit, miss) for i in range(len(X)) for hit in hits[i] for miss in misses[i]]
    return [(i, distance(X, weights, i, miss) - distance(X, weights, i, hit)) for i, hit, miss in triples]


def test_lmba_descends_as_a_plain_loop_with_a_numerical_gradient_does(table):
    X, y = table
    roots = np.ones(4)
    hits, misses = nearest(X, y, roots, True), nearest(X, y, roots, False)
    margins = [
        abs(distance(X, roots, i, misses[i][0]) - distance(X, roots, i, own[0])) if own else 0
        for i, own in enumerate(hits)
    ]
    gaps = neighbors.nearest_gaps(X, y, roots, 2)

    def loss(roots, misses):
        pull = sum(distance(X, roots**2, i, hit) for i, own in enumerate(hits) for hit in own)
        return pull + 3 * sum(max(0, margins[i] - lead) for i, lead in leads(X, roots**2, hits, misses))

    # At the start each nearest pair sits on the hinge's corner, where no numerical gradient exists.
    first = lmba.loss_and_gradient(roots * 1.01, *gaps, np.array(margins)[:, None], 3)
    assert first[0] == pytest.approx(loss(roots * 1.01, misses))
    assert first[1] == pytest.approx(approx_fprime(roots * 1.01, loss, 1e-7, misses), rel=1e-4)
    roots = np.sqrt(Lmba(neighbors=2, iterations=1, push=3).fit(X, y).scores_)
    for step in (2, 3, 4):
        gradient = approx_fprime(roots, loss, 1e-7, nearest(X, y, roots**2, False))
        roots = roots - 0.5 / step**0.5 * gradient / abs(gradient).max()
    assert Lmba(neighbors=2, iterations=4, push=3).fit(X, y).scores_ == pytest.approx(roots**2, abs=1e-4)


def test_a_step_of_sqp_fw_solves_its_quadratic_program(table):
    X, y = table
    start = np.ones(4)
    hits, misses = nearest(X, y, start, True), nearest(X, y, start, False)
    rows = np.array([[lead for _, lead in leads(X, unit, hits, misses)] for unit in np.eye(4)]).T
    reference = minimize(
        lambda both: both[4:] @ both[4:] / 4 + 0.01 * np.sum((both[:4] - 1) ** 2),
        np.ones(4 + len(rows)),
        method="SLSQP",
        bounds=[(0, None)] * (4 + len(rows)),
        constraints={"type": "ineq", "fun": lambda both: rows @ both[:4] + both[4:] - 1},
        tol=1e-12,
    ).x[:4]
    assert reference.min() < 1e-9  # so the bound matters
    assert sqp_fw.solve(start, *neighbors.nearest_gaps(X, y, start, 2), 0.01) == pytest.approx(reference, abs=1e-3)


def test_the_loss_of_sqp_fw_falls_and_is_that_of_the_neighbours_under_its_weights(table):
    X, y = table
    fitted = SQPFW(neighbors=2, penalty=0.1).fit(X, y)
    weights = fitted.scores_
    before, after = ([nearest(X, y, each, same) for same in (True, False)] for each in (np.ones(4), weights))
    assert before != after
    ridge = 0.1 * sum(np.sum((X[i] - X[j]) ** 4) for kind in before for i, own in enumerate(kind) for j in own) / 30
    hinges = sum(max(0, 1 - lead) ** 2 for _, lead in leads(X, weights, *after)) / 4
    assert fitted.objective_[-1] == pytest.approx(hinges + ridge * np.sum((weights - 1) ** 2))
    assert len(fitted.objective_) > 2 and (np.diff(fitted.objective_) < 0).all()


@both
def test_finds_two_features_that_only_tell_together_whatever_their_scale(method):
    X = np.random.default_rng(0).normal(size=(200, 30))
    y = X[:, 7] * X[:, 20] > 0
    X[:, 7], X[:, 0] = X[:, 7] / 1000 + 50, 3
    order = method(k=30).fit(X, y).selected_
    assert (set(order[:2]), order[-1]) == ({7, 20}, 0)


@both
def test_finds_planted_terms_however_they_are_stored_and_in_an_ensemble(method, topical, monkeypatch):
    X, y = topical(telling=0.5)
    stored_dense = method(k=30).fit(X.toarray(), y)
    monkeypatch.setattr("textfs.selection.matrices.BLOCK_NUMBERS", 20_000)
    for fitted in (method(k=30).fit(X, y), Ensemble(method(k=30), k=30, runs=3).fit(X, y)):
        assert np.count_nonzero(fitted.selected_ >= 120) >= 18  # chance gives 6
    assert method(k=30).fit(X, y).scores_ == pytest.approx(stored_dense.scores_, abs=1e-4)


@both
def test_refuses_what_it_could_not_finish(method, table, monkeypatch):
    with pytest.raises(LimitError, match=r"10,001 are above its limit of 10,000.*rfe"):
        method().fit(sparse.eye_array(10_001, format="csr"), np.arange(10_001) % 2)
    monkeypatch.setattr(neighbors, "MOST_PRODUCTS", 15 * 15 * 3)
    with pytest.raises(LimitError, match=r"too long.*smaller pool"):
        method().fit(*table)
    assert len(method(pool=3).fit(*table).selected_) == 3
    monkeypatch.setattr(settings, "MAX_DENSE_BYTES", 10_000)
    with pytest.raises(LimitError, match="neighbours would take"):
        method(pool=3).fit(*table)
