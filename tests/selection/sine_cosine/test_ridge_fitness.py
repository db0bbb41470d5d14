import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from textfs.selection.sine_cosine import ridge_fitness
from textfs.selection.sine_cosine.ridge_fitness import RidgeFitness, class_codes


def objective(X, y, mask):
    weights, targets = np.bincount(y)[y] ** -0.5, np.eye(3)[y]
    weights /= weights.mean()
    ridge = Ridge(1.5).fit(X[:, mask], targets, weights)
    spread = weights @ np.square(targets - np.average(targets, axis=0, weights=weights))
    return (np.sum(weights @ np.square(targets - ridge.predict(X[:, mask]))) + 1.5 * np.sum(ridge.coef_**2)) / sum(
        spread
    )


def test_the_loss_is_ridge_regressions_and_a_terms_value_is_what_it_changes(topical, monkeypatch):
    monkeypatch.setattr(ridge_fitness, "_FIRST_STEPS", 20)
    X, y = topical(terms=60)
    mask, dense = np.arange(60) % 2 == 0, normalize(X.toarray())
    fitness = RidgeFitness(X, y, np.random.default_rng(0))
    loss = objective(dense, y, mask)
    assert fitness.losses(mask[None])[0] == pytest.approx(loss, rel=1e-4)
    changes = [abs(objective(dense, y, mask ^ flip) - loss) for flip in np.eye(60, dtype=bool)]
    assert np.corrcoef(fitness.term_values(mask), changes)[0, 1] > 0.98


def test_many_classes_share_few_targets_and_stay_apart():
    codes = class_codes(500, np.random.default_rng(0))
    assert codes.shape == (500, 16)
    assert np.diag(codes @ codes.T) == pytest.approx(1, abs=1e-5)
    assert np.triu(codes @ codes.T, 1).max() < 0.95
