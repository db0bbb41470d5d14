import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import check_estimator

from textfs.errors import CorpusError, SettingsError
from textfs.selection.filters import InformationGain, information_gain
from textfs.selection.row_sparse.sr_fs import SRFS
from textfs.selection.stable.ensemble import Ensemble
from textfs.selection.stable.margin_weights import MarginWeighted, margin_vectors, margin_weights

EXAMPLE = np.array([[0, 0], [1, 0], [0, 2], [4, 4], [5, 4], [1, 1.5]])
CLASSES = [0, 0, 0, 1, 1, 1]


def documents():
    """Rare and common terms, and a class of one sample."""
    random = np.random.default_rng(0)
    X = random.random((70, 90)) * (random.random((70, 90)) < np.geomspace(0.01, 0.6, 90))
    return X, np.append(random.integers(3, size=69), 3)


def slow_weights(X, y):
    margins = []
    for i, x in enumerate(X):
        others = sorted(set(range(len(X))) - {i}, key=lambda p: np.linalg.norm(X[p] - x))
        miss = next(X[p] for p in others if y[p] != y[i])
        hit = next((X[p] for p in others if y[p] == y[i]), x)
        margins.append(abs(x - miss) - abs(x - hit))
    closeness = 1 / cdist(margins, margins).sum(axis=1)
    return closeness / closeness.mean()


@pytest.mark.parametrize("shift", [0, 1e9])
def test_worked_example(shift):
    margins = [[0, 1.5], [-1, 1.5], [1, -1.5], [3, 2], [4, 2], [-2, -2]]
    np.testing.assert_allclose(margin_vectors(EXAMPLE + shift, CLASSES), margins)
    weights = [1.2346, 1.0893, 1.0215, 1.0184, 0.8615, 0.7747]
    np.testing.assert_allclose(margin_weights(EXAMPLE + shift, CLASSES), weights, atol=1e-4)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("block", [600, 10**6])
def test_matches_a_plain_loop(monkeypatch, storage, block):
    monkeypatch.setattr("textfs.selection.matrices.BLOCK_NUMBERS", block)
    X, y = documents()
    np.testing.assert_allclose(margin_weights(storage(X), y), slow_weights(X, y), atol=1e-9)


def test_sparse_margins_stay_sparse():
    X, y = documents()
    assert sparse.issparse(margin_vectors(sparse.csr_array(X), y))


@pytest.mark.parametrize("X", [np.ones((2, 3)), sparse.csr_array((2, 3)), sparse.csr_array([[0.3, 0], [0, 0.7]])])
def test_equal_margins_give_equal_weights(X):
    assert margin_weights(X, ["a", "b"]).tolist() == [1, 1]


def test_one_class_is_refused():
    with pytest.raises(CorpusError, match="one class"):
        margin_weights(EXAMPLE, [0] * 6)


def test_the_selector_gets_the_weights():
    X, y = documents()
    selector = MarginWeighted(InformationGain(k=5)).fit(X, y)
    np.testing.assert_allclose(selector.scores_, information_gain(X, y, slow_weights(X, y)), atol=1e-9)
    assert selector.transform(X).shape == (70, 5)


@pytest.mark.parametrize("selector", [SRFS(), Ensemble([InformationGain(), SRFS()])])
def test_a_selector_that_cannot_use_weights_is_named(selector):
    with pytest.raises(SettingsError, match="SRFS cannot use sample weights"):
        MarginWeighted(selector).fit(EXAMPLE, CLASSES)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_checks():
    check_estimator(MarginWeighted(InformationGain(k=2)))
