"""Each batched fitness against a plain refit of scikit-learn for every subset."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from textfs.selection.sine_cosine.fitness import (
    BayesFitness,
    NeighborFitness,
    RidgeFitness,
    SvmFitness,
    class_codes,
    stratified_sample,
)
from textfs.selection.sine_cosine.paper import Holdout


def rng():
    return np.random.default_rng(0)


def masks_of(terms, *shares):
    return rng().random((len(shares), terms)) < np.array(shares)[:, None]


def test_cross_validated_bayes(topical):
    X, y = topical()
    fitness, masks = BayesFitness(X, y, rng(), 0.01), masks_of(150, 0.1, 0.5, 1)
    weights = np.bincount(y)[y] ** -0.5
    for mask, loss in zip(masks, fitness.losses(masks), strict=True):
        rows, right = normalize(X[:, mask].toarray().astype(float)), np.zeros(len(y))
        for held in (fitness.fold_of == fold for fold in range(5)):
            log_scores = MultinomialNB(alpha=0.01).fit(rows[~held], y[~held]).predict_joint_log_proba(rows[held])
            right[held] = softmax(2 * log_scores, axis=1)[np.arange(held.sum()), y[held]]
        assert loss == pytest.approx(np.average(1 - right * rows.any(axis=1), weights=weights), abs=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_loss_is_liblinears_objective(topical, classes):
    X, y = topical(classes=classes)
    mask = masks_of(150, 0.6)[0]
    rows = normalize(X[:, mask].toarray().astype(float))
    svm = LinearSVC(C=2, class_weight="balanced", dual=False, tol=1e-8).fit(rows, y)
    own = (y[:, None] == np.arange(classes))[:, 1 if classes == 2 else 0 :]
    balance = (len(y) / classes / np.bincount(y))[y, None]
    costs = 2 * (balance if classes == 2 else np.where(own, balance, 1))
    slack = np.maximum(1 - np.where(own, 1, -1) * (rows @ svm.coef_.T + svm.intercept_), 0)
    objective = (costs * slack**2).sum() + ((svm.coef_**2).sum() + (svm.intercept_**2).sum()) / 2
    assert SvmFitness(X, y, mask, 2).losses(mask[None])[0] == pytest.approx(objective / costs.sum(), rel=1e-3)


def test_a_few_warm_steps_estimate_a_nearby_svm(topical):
    X, y = topical()
    centre = masks_of(150, 0.6)[0]
    near = centre ^ (np.random.default_rng(1).random((4, 150)) < 0.03)
    fitness = SvmFitness(X, y, centre, 1)
    assert fitness.losses(near) == pytest.approx([SvmFitness(X, y, m, 1).losses(m[None])[0] for m in near], rel=0.01)


def test_soft_neighbours(topical):
    X, y = topical(documents=25)  # everyone is on the shortlist
    masks = masks_of(150, 0.3, 0.8)
    for mask, loss in zip(masks, NeighborFitness(X, y, masks[0], rng()).losses(masks), strict=True):
        rows = normalize(X[:, mask].toarray().astype(float))
        votes = np.expm1(rows @ rows.T / 0.07) * (1 - np.eye(len(y)))
        right = (votes * (y[:, None] == y)).sum(axis=1) / (votes.sum(axis=1) + 1)
        assert loss == pytest.approx(np.average(1 - right, weights=np.bincount(y)[y] ** -0.5), abs=1e-4)


@pytest.mark.parametrize(
    "make",
    [
        lambda X, y, start: BayesFitness(X, y, rng(), 0.01),
        lambda X, y, start: SvmFitness(X, y, start, 1),
        lambda X, y, start: NeighborFitness(X, y, start, rng()),
    ],
)
def test_term_values_foretell_the_effect_of_each_term(topical, make):
    mask = masks_of(80, 0.6)[0]
    fitness = make(*topical(documents=400, terms=80), mask)
    values = fitness.term_values(mask)
    change = fitness.losses(mask ^ np.eye(80, dtype=bool)) - fitness.losses(mask[None])
    assert spearmanr(values, np.where(mask, change, -change))[0] > 0.6


@pytest.mark.parametrize(
    ("name", "reference", "shares"),
    [
        ("nb", MultinomialNB(alpha=0.01), (0, 0.02, 0.1, 0.5, 1)),
        # Dense enough that no neighbours tie, where scikit-learn picks among them arbitrarily.
        ("knn", KNeighborsClassifier(10, weights="distance", metric="cosine"), (0, 0.7, 0.8, 1)),
    ],
)
def test_holdout_accuracy(topical, name, reference, shares):
    X, y = topical(documents=600, telling=0.2)
    masks = masks_of(150, *shares)
    fast, refitted = (
        Holdout(X, y, rng(), model, 0.01, 10).accuracies(masks, np.ones(len(masks))) for model in (name, reference)
    )
    assert list(fast) == list(refitted)
    assert fast[0] == 0 < fast[-1]


def test_a_sample_keeps_proportions_and_small_classes():
    y = np.repeat([0, 1, 2], [6000, 3990, 10])
    assert list(np.bincount(y[stratified_sample(y, 1000, rng())])) == [600, 399, 10]


def ridge_objective(X, y, mask):
    weights, targets = np.bincount(y)[y] ** -0.5, np.eye(3)[y]
    weights /= weights.mean()
    ridge = Ridge(1.5).fit(X[:, mask], targets, weights)
    spread = weights @ np.square(targets - np.average(targets, axis=0, weights=weights))
    return (np.sum(weights @ np.square(targets - ridge.predict(X[:, mask]))) + 1.5 * np.sum(ridge.coef_**2)) / sum(
        spread
    )


def test_the_loss_is_ridge_regressions_and_a_terms_value_is_what_it_changes(topical):
    X, y = topical(terms=60)
    mask, dense = np.arange(60) % 2 == 0, normalize(X.toarray())
    fitness = RidgeFitness(X, y, np.random.default_rng(0))
    loss = ridge_objective(dense, y, mask)
    assert fitness.losses(mask[None])[0] == pytest.approx(loss, rel=1e-4)
    changes = [abs(ridge_objective(dense, y, mask ^ flip) - loss) for flip in np.eye(60, dtype=bool)]
    assert np.corrcoef(fitness.term_values(mask), changes)[0, 1] > 0.98


def test_many_classes_share_few_targets_and_stay_apart():
    codes = class_codes(500, np.random.default_rng(0))
    assert codes.shape == (500, 16)
    assert np.diag(codes @ codes.T) == pytest.approx(1, abs=1e-5)
    assert np.triu(codes @ codes.T, 1).max() < 0.95
