import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import MultiTaskLasso
from sklearn.preprocessing import normalize, scale
from threadpoolctl import threadpool_limits

from textfs import settings
from textfs.errors import LimitError, SettingsError, TextfsWarning
from textfs.selection.row_sparse import sr_fs
from textfs.selection.row_sparse.sr_fs import SRFS, PaperSRFS

EXAMPLE = np.array([[1, 1, 0, 0.1], [2, 2, 0, 0], [0, 0, 3, 0], [0, 1, 1, 0.1], [1, 0, 1, 0]])


def table(seed, samples, features):
    random = np.random.default_rng(seed)
    return random.normal(size=(samples, 3)) @ random.normal(size=(3, features)) + random.normal(
        size=(samples, features)
    )


def topical_text(samples=600, features=900, topics=6):
    """Unit rows in which each topic favours ten terms of its own, among the first sixty."""
    random = np.random.default_rng(0)
    chance = np.full((topics, features), 0.02)
    chance[:, : 10 * topics] += 0.7 * np.repeat(np.eye(topics), 10, axis=1)
    present = random.random((samples, features)) < chance[np.arange(samples) % topics]
    return sparse.csr_array(normalize(present * random.uniform(1, 2, present.shape)), dtype=np.float32)


def lasso_lengths(X, rank, alpha):
    """The same problem by an exact SVD and scikit-learn's coordinate descent."""
    with threadpool_limits(1):  # many times faster on a busy machine
        left, strengths, _ = np.linalg.svd(X, full_matrices=False)
    target = (left * strengths)[:, :rank]
    penalty = 2 * alpha * np.linalg.norm(X.T @ target, axis=1).max()
    W = MultiTaskLasso(penalty / (2 * len(X)), fit_intercept=False, tol=1e-8, max_iter=10**5).fit(X, target).coef_.T
    lengths = np.linalg.norm(W, axis=1)
    return lengths, np.sum((target - X @ W) ** 2) + penalty * lengths.sum()


@pytest.mark.parametrize("method", [SRFS, PaperSRFS])
def test_worked_example(method):
    selector = method(alpha=0.1, standardize=False, tol=1e-14, iterations=5000).fit(EXAMPLE)
    np.testing.assert_allclose(selector.scores_, [0.6682, 0.6696, 0.8979, 0], atol=1e-4)
    assert selector.objective_[-1] == pytest.approx(5.664422, abs=1e-6)
    assert (selector.selected_.tolist(), selector.n_active_) == ([2, 1, 0, 3], 3)


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_paper_iterations_equal_the_printed_update(shape):
    X = scale(table(0, *shape))
    gram, lengths, objective = X.T @ X, np.ones(shape[1]), []
    penalty = 0.2 * np.linalg.norm(gram, axis=1).max()
    for _ in range(8):
        W = np.linalg.solve(gram + penalty * np.diag(0.5 / lengths), gram)
        lengths = np.linalg.norm(W, axis=1)
        objective.append(np.sum((X - X @ W) ** 2) + penalty * lengths.sum())
    selector = PaperSRFS(iterations=8, tol=0).fit(X)
    np.testing.assert_allclose(selector.scores_, lengths, atol=1e-10)
    np.testing.assert_allclose(selector.objective_, objective)


@pytest.mark.parametrize("shape", [(60, 25), (20, 50)])
def test_low_rank_form_reaches_the_optimum(shape):
    X = table(1, *shape)
    lengths, objective = lasso_lengths(scale(X), 5, 0.1)
    selector = SRFS(rank=5, tol=1e-13, iterations=5000).fit(X)
    np.testing.assert_allclose(selector.scores_, lengths, atol=2e-4)
    assert selector.objective_[-1] == pytest.approx(objective, rel=1e-7)


def test_screening_and_randomised_svd_reach_the_optimum_on_any_threads(monkeypatch):
    monkeypatch.setattr(sr_fs, "LEAST_ADMITTED", 10)
    monkeypatch.setattr(sr_fs, "BLOCK_NUMBERS", 2000)
    X = topical_text()
    lengths, objective = lasso_lengths(X.toarray().astype(float), 6, 0.05)
    one, three = (SRFS(k=60, rank=6, alpha=0.05, n_jobs=jobs).fit(X) for jobs in (1, 3))
    np.testing.assert_array_equal(one.scores_, three.scores_)
    np.testing.assert_allclose(one.scores_, lengths, atol=0.01)
    assert one.objective_[-1] == pytest.approx(objective, rel=1e-3)
    assert sorted(one.selected_) == list(range(60))


@given(st.integers(0, 10**6), st.integers(2, 15), st.integers(1, 15), st.floats(1e-4, 0.99), st.booleans())
def test_objective_never_rises(seed, samples, features, alpha, paper):
    X = table(seed, samples, features)
    X[:, -1] = X[:, 0]
    objective = (PaperSRFS if paper else SRFS)(alpha=alpha, iterations=40, tol=0).fit(X).objective_
    assert len(objective) > 1
    assert np.all(np.diff(objective) <= 1e-9 * objective[0])


@pytest.mark.parametrize("method", [SRFS, PaperSRFS])
@pytest.mark.parametrize("shape", [(90, 70), (40, 120)])
def test_storage_and_labels_change_nothing(method, shape):
    X = topical_text(*shape).astype(float)
    expected = method().fit(X).scores_
    np.testing.assert_allclose(method().fit(X.toarray(), np.arange(shape[0]) % 2).scores_, expected, atol=1e-6)


def test_scale_changes_nothing():
    X = table(2, 30, 10)
    np.testing.assert_allclose(*(SRFS(standardize=False).fit(factor * X).scores_ for factor in (1, 1000)), atol=1e-9)


def test_low_rank_target_passes_over_noise_that_the_full_one_ranks_first():
    X = table(3, 200, 30)
    X[:, 7] = np.random.default_rng(0).normal(size=200)
    assert PaperSRFS(alpha=0.03).fit(X).selected_[0] == 7
    assert SRFS(rank=3, alpha=0.03).fit(X).scores_[7] == 0


def test_few_active_columns_warn_and_are_followed_by_the_nearest():
    X = topical_text(120, 200)
    with pytest.warns(TextfsWarning, match="set alpha lower"):
        selector = SRFS(k=60, rank=6, alpha=0.9).fit(X[:, ::-1])
    assert selector.n_active_ < 30
    assert sorted(selector.selected_) == list(range(140, 200))


@pytest.mark.parametrize("method", [SRFS, PaperSRFS])
def test_constant_columns(method):
    X = np.column_stack([np.zeros(20), np.full(20, 0.1), table(4, 20, 3)])
    selector = method().fit(X)
    assert sorted(selector.selected_[-2:]) == [0, 1]
    np.testing.assert_allclose(selector.scores_[:2], 0, atol=1e-12)
    with pytest.warns(TextfsWarning, match="constant"):
        assert method(k=1).fit(X[:, :2]).selected_.tolist() == [0]


def test_pool_is_by_frequency_in_text_and_by_variance_in_a_table():
    assert sorted(PaperSRFS(pool=60).fit(topical_text()).selected_) == list(range(60))
    assert sorted(SRFS(pool=2).fit(table(5, 30, 4) * [1, 100, 1, 100]).selected_) == [1, 3]


@pytest.mark.parametrize(
    ("selector", "remedy"),
    [(PaperSRFS(), "smaller pool"), (SRFS(standardize=True), "standardize"), (SRFS(rank=400), "lower rank")],
)
def test_dense_form_past_the_limit_is_refused(monkeypatch, selector, remedy):
    monkeypatch.setattr(settings, "MAX_DENSE_BYTES", 2**21)
    with pytest.raises(LimitError, match=remedy):
        selector.fit(topical_text())


@pytest.mark.parametrize(
    "bad",
    [{"alpha": 1}, {"alpha": 0}, {"rank": None}, {"standardize": 2}, {"iterations": 0}, {"tol": "x"}, {"pool": 0}],
)
def test_bad_parameter_is_named(bad):
    with pytest.raises(SettingsError, match=next(iter(bad))):
        SRFS(**bad).fit(EXAMPLE)
