import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from textfs.errors import CorpusError, SettingsError
from textfs.selection.fuzzy.least_learning import FuzzyLeastLearningMachine, LeastLearningMachine

X, Y = load_wine(return_X_y=True)
RECENCY = np.linspace(0, 1, len(Y))


def dual_outputs(nodes, memberships, C):
    """The paper's small-sample form, with its fuzzy matrix diag(1/s)."""
    targets = 2 * np.eye(3)[Y] - 1
    centred = nodes - memberships @ nodes / memberships.sum()
    mean = memberships @ targets / memberships.sum()
    kernel = centred @ centred.T
    return kernel @ np.linalg.solve(np.diag(1 / memberships) / C + kernel, targets - mean) + mean


@pytest.mark.parametrize(
    ("machine", "memberships"),
    [
        (LeastLearningMachine(C=50), np.ones(len(Y))),
        (FuzzyLeastLearningMachine(C=50, membership="uniform"), np.ones(len(Y))),
        (FuzzyLeastLearningMachine(C=50, arrival="rows"), 0.1 + 0.9 * RECENCY),
        (FuzzyLeastLearningMachine(C=50, arrival="rows", membership="quadratic", sigma=0.3), 0.3 + 0.7 * RECENCY**2),
        (FuzzyLeastLearningMachine(C=50, membership="uniform", balanced=True), len(Y) / (3 * np.bincount(Y)[Y])),
    ],
)
def test_outputs_match_the_dual_form(machine, memberships):
    machine.fit(X, Y)
    expected = dual_outputs(machine.hidden_layer_(X), memberships, 50)
    np.testing.assert_allclose(machine.decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize("machine", [LeastLearningMachine(), FuzzyLeastLearningMachine()])
def test_classifies_held_out_wine(machine):
    assert cross_val_score(machine, X, Y).mean() > 0.93


def test_units_and_storage_change_nothing():
    expected = LeastLearningMachine(C=100).fit(X, Y).decision_function(X)
    for other in (1000 * X - 7, sparse.csr_array(X)):
        outputs = LeastLearningMachine(C=100).fit(other, Y).decision_function(other)
        np.testing.assert_allclose(outputs, expected, atol=1e-8)


def test_shuffled_arrival_ignores_the_order_of_rows():
    forwards = FuzzyLeastLearningMachine(C=100).fit(X, Y).decision_function(X)
    backwards = FuzzyLeastLearningMachine(C=100).fit(X[::-1], Y[::-1]).decision_function(X)
    np.testing.assert_allclose(forwards, backwards, atol=1e-9)
    assert not np.allclose(forwards, LeastLearningMachine(C=100).fit(X, Y).decision_function(X), atol=1e-3)


@pytest.mark.parametrize(
    "bad", [{"hidden": 0}, {"C": None}, {"sigma": 0}, {"sigma": 2}, {"arrival": "late"}, {"balanced": "yes"}]
)
def test_bad_parameter_is_named(bad):
    with pytest.raises(SettingsError, match=next(iter(bad))):
        FuzzyLeastLearningMachine(**bad).fit(X, Y)


def test_one_class_is_refused():
    with pytest.raises(CorpusError, match="one class"):
        LeastLearningMachine().fit(X, np.zeros(len(Y)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("machine", [LeastLearningMachine(), FuzzyLeastLearningMachine()])
def test_estimator_checks(machine):
    check_estimator(machine)
