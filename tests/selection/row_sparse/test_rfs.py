import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.preprocessing import scale

from textfs.errors import SettingsError
from textfs.selection.filters import InformationGain
from textfs.selection.row_sparse.rfs import RFS


def table(samples, features):
    X, y = np.random.default_rng(0).normal(size=(samples, features)), np.arange(samples) % 3
    X[:, 1] += 4 * (y == 0)
    X[:, 4] += 4 * (y == 1)
    return X, y


def smoothed_optimum(X, y, penalty):
    """Row lengths and objective by a general optimiser, with the corners of the norms slightly rounded."""
    X, Y = np.column_stack([scale(X), np.ones(len(y))]), np.eye(3)[y]

    def objective(flat):
        W = flat.reshape(-1, 3)
        errors, lengths = (np.sqrt(np.sum(part**2, axis=1, keepdims=True) + 1e-10) for part in (X @ W - Y, W))
        return errors.sum() + penalty * lengths.sum(), (X.T @ ((X @ W - Y) / errors) + penalty * W / lengths).ravel()

    best = optimize.minimize(objective, np.zeros(3 * X.shape[1]), jac=True, method="BFGS")
    return np.linalg.norm(best.x.reshape(-1, 3), axis=1)[:-1], best.fun


@pytest.mark.parametrize(
    ("shape", "is_padded", "gap"),
    # Gradient steps stall a little short where samples are fitted exactly, as on the wide table.
    [((45, 8), False, 1e-3), ((12, 16), False, 1e-3), ((45, 8), True, 1e-3), ((12, 16), True, 1e-2)],
)
def test_every_solver_nears_the_optimum_without_rising(shape, is_padded, gap):
    X, y = table(*shape)
    lengths, objective = smoothed_optimum(X, y, 3.0)
    X, weights = scale(X), np.ones(len(y))
    if is_padded:  # the same problem past 600 samples and columns: copies share a weight, and zeros change nothing
        X = sparse.hstack([sparse.csr_array(np.tile(X, (60, 1))), sparse.csr_array((60 * len(y), 600))])
        y, weights = np.tile(y, 60), np.tile(weights / 60, 60)
    selector = RFS(k=2, penalty=3.0, standardize=False, tol=1e-9, iterations=500).fit(X, y, weights)
    assert np.all(np.diff(selector.objective_) <= 0)
    assert selector.objective_[-1] == pytest.approx(objective, rel=gap)
    np.testing.assert_allclose(selector.scores_[: shape[1]], lengths, atol=10 * gap)
    assert sorted(selector.selected_) == [1, 4]


@pytest.mark.parametrize(
    ("shape", "pool", "iterations"),
    [((60, 100), 20, 10), ((60, 100), 80, 10), ((630, 700), 650, 4)],  # gradient steps magnify rounding
)
def test_text_is_pooled_and_storage_changes_nothing(shape, pool, iterations):
    X, y = table(*shape)
    X *= X > 1
    selector = RFS(pool=pool, iterations=iterations).fit(sparse.csr_array(X), y)
    assert set(selector.selected_) == set(InformationGain(k=pool).fit(X, y).selected_)
    np.testing.assert_allclose(selector.scores_, RFS(pool=pool, iterations=iterations).fit(X, y).scores_, atol=1e-6)


def test_a_weight_counts_as_copies():
    X, y = table(30, 6)
    copies = np.arange(30) % 4
    repeated = RFS().fit(X.repeat(copies, axis=0), y.repeat(copies))
    np.testing.assert_allclose(RFS().fit(X, y, sample_weight=copies).scores_, repeated.scores_, atol=1e-8)


def test_repeated_columns_with_almost_no_penalty():
    X, y = table(30, 6)
    assert set(RFS(k=4, penalty=1e-15).fit(np.hstack([X, X]), y).selected_) == {1, 4, 7, 10}


@pytest.mark.parametrize("bad", [{"penalty": 0}, {"iterations": None}, {"tol": 2}, {"standardize": "x"}, {"pool": 1.5}])
def test_bad_parameter_is_named(bad):
    with pytest.raises(SettingsError, match=next(iter(bad))):
        RFS(**bad).fit(*table(9, 5))
