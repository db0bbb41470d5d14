import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from textfs import settings
from textfs.errors import LimitError, SettingsError, TextfsWarning
from textfs.selection.filters import InformationGain
from textfs.selection.fuzzy.fsa_dfi import FSADFI, PaperFSADFI
from textfs.selection.fuzzy.grades import grade, grade_columns, machine_outputs
from textfs.selection.fuzzy.least_learning import HiddenLayer, LeastLearningMachine

EXAMPLE = np.array([[1, 1, 1, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 0, 0], [1, 0] * 4], float).T
EXAMPLE_CLASSES = np.repeat([0, 1], 4)
LAYER = HiddenLayer.draw(1, 20, np.random.default_rng(0))
WINE = load_wine(return_X_y=True)


def documents(seed, samples=60, features=40, classes=3):
    """Columns from nearly empty to full, some leaning to a class, and classes of unequal size."""
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.choice(classes, samples - classes, p=random.dirichlet([3] * classes)))
    chance = random.random(features) ** 2 * random.uniform(0.3, 1.7, (classes, features))
    return random.random((samples, features)) * (random.random((samples, features)) < chance[y]), y


def slow_grades(X, y, s, C, sharpness=2.0):
    """The (features, samples) table from all twenty nodes, with NaN for a constant column."""
    table = np.full(X.shape[::-1], np.nan)
    targets = 2 * np.eye(y.max() + 1)[y] - 1
    for j in np.flatnonzero(np.ptp(X, axis=0)):
        nodes = expit(np.outer((X[:, j] - X[:, j].min()) / np.ptp(X[:, j]), LAYER.slopes) + LAYER.offsets)
        nodes -= s @ nodes / s.sum()
        mean = s @ targets / s.sum()
        beta = np.linalg.solve(nodes.T * s @ nodes + np.eye(20) / C, nodes.T * s @ (targets - mean))
        for i, outputs in enumerate(nodes @ beta + mean):
            rival = np.delete(outputs, y[i]).max()
            table[j, i] = expit(sharpness * (outputs[y[i]] - rival) / abs(1 - rival))
    return table


def slow_search(table, weights, k):
    cover, order, rates = np.zeros(table.shape[1]), [], []
    for _ in range(k):
        gains = np.nan_to_num(np.maximum(table - cover, 0) @ weights)
        if gains.max() < 1e-5:
            break
        rates.append(100 * gains.max() / (cover @ weights) if order else 100)
        order.append(gains.argmax())
        cover = np.maximum(cover, table[order[-1]])
    return order, rates


def machine_grades(X, y, s, C, numbers=10**6):
    return grade_columns(sparse.csc_array(X), y, machine_outputs(y, s, LAYER, C), numbers, 2.0)


def test_worked_example_grades():
    grades = machine_grades(EXAMPLE, EXAMPLE_CLASSES, np.ones(8), 2.0**20)
    expected = [
        [0.8808] * 3 + [0.0025] + [0.8176] * 4,
        [0.8808] * 2 + [0.1192] * 2 + [0.7311] * 4,
        [0.7311] * 4 + [0.8808] * 2 + [0.1192] * 2,
        [0.5] * 8,
    ]
    np.testing.assert_allclose([grades.of(j) for j in range(4)], expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_worked_example_selection(seed):
    selector = PaperFSADFI(membership="uniform", random_state=seed).fit(EXAMPLE, EXAMPLE_CLASSES)
    assert selector.selected_.tolist() == [0, 2]
    np.testing.assert_allclose(selector.scores_, [100, 0, 14.455, 0], atol=1e-3)


def test_grade_is_a_half_on_a_tie_or_a_perfect_rival_and_never_overflows():
    with np.errstate(all="raise"):
        grades = grade(np.array([0.3, -1, -1, 1]), np.array([0.3, 1, 1 - 1e-10, -1]), 2)
    np.testing.assert_allclose(grades, [0.5, 0.5, 0, expit(2)])


@given(
    st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([0.01, 1.0, 1000.0, 2.0**20]), st.sampled_from([1, 10**6])
)
def test_sparse_form_equals_the_dense_table(seed, classes, C, numbers):
    X, y = documents(seed, 30, 12, classes)
    X[:, 0] += 5
    X[:, 1] *= -1
    X[::2, 2] *= -1
    X[:, 3], X[:, 4] = 2, 0
    s = np.random.default_rng(seed).uniform(0.1, 2, len(y))
    expected = slow_grades(X, y, s, C)
    varies = ~np.isnan(expected[:, 0])
    grades = machine_grades(X[:, varies], y, s, C, numbers)
    for j, row in enumerate(expected[varies]):
        np.testing.assert_allclose(grades.of(j), row, atol=1e-7 if C <= 1 else 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_lazy_search_equals_plain_greedy(seed):
    X, y = documents(seed, 80, 150)
    balanced = len(y) / (3 * np.bincount(y)[y])
    order, rates = slow_search(slow_grades(X, y, balanced, 1.0), balanced, 12)
    selector = FSADFI(k=len(order)).fit(sparse.csr_array(X), y)
    assert selector.selected_.tolist() == order
    np.testing.assert_allclose(selector.scores_[order], rates, atol=1e-5)
    assert np.delete(selector.scores_, order).max() <= selector.scores_[order[-1]]


def test_storage_blocks_and_threads_change_nothing(monkeypatch):
    X, y = documents(0, 200, 300)
    whole = FSADFI(k=20).fit(X, y)
    monkeypatch.setattr("textfs.selection.fuzzy.fsa_dfi.CACHE_NUMBERS", 2000)
    one, three = (FSADFI(k=20, n_jobs=jobs).fit(sparse.csr_array(X), y) for jobs in (1, 3))
    np.testing.assert_array_equal(one.scores_, three.scores_)
    np.testing.assert_array_equal(one.selected_, whole.selected_)


def test_order_on_all_of_wine():
    selector = PaperFSADFI(membership="uniform").fit(*WINE)
    assert selector.selected_[:9].tolist() == [6, 9, 12, 11, 0, 4, 10, 1, 3]
    np.testing.assert_allclose(selector.scores_[selector.selected_[1:6]], [17.1, 6.0, 2.5, 1.2, 0.65], rtol=0.1)


def test_paper_preset_on_held_out_wine():
    pipeline = make_pipeline(MinMaxScaler(), PaperFSADFI(), KNeighborsClassifier(1))
    splits = StratifiedShuffleSplit(30, test_size=0.3, random_state=0)
    result = cross_validate(pipeline, *WINE, cv=splits, return_estimator=True)
    assert 8 <= np.mean([len(fitted[1].selected_) for fitted in result["estimator"]]) <= 10
    assert result["test_score"].mean() >= 0.955


def test_a_higher_min_rate_or_lower_k_keeps_a_prefix():
    full = PaperFSADFI().fit(*WINE)
    order = full.selected_.tolist()
    assert PaperFSADFI(min_rate=2).fit(*WINE).selected_.tolist() == [j for j in order if full.scores_[j] > 2] != order
    assert PaperFSADFI(k=3).fit(*WINE).selected_.tolist() == order[:3]
    assert PaperFSADFI(min_rate=100).fit(*WINE).selected_.tolist() == order[:1]


def test_fills_up_by_own_grade_and_says_so():
    X = np.column_stack([np.ones(8), EXAMPLE[:, ::-1]])
    with pytest.warns(TextfsWarning, match="after 2 terms"):
        selector = PaperFSADFI(k=3, min_rate=None, membership="uniform").fit(X, EXAMPLE_CLASSES)
    assert (selector.selected_.tolist(), selector.n_contributing_) == ([4, 2, 3], 2)
    assert sorted(FSADFI().fit(X, EXAMPLE_CLASSES).selected_) == [1, 2, 3, 4]


@pytest.mark.parametrize("value", [0, 1])
def test_constant_matrix_still_gives_a_column(value):
    with pytest.warns(TextfsWarning, match="constant"):
        assert FSADFI().fit(np.full((2, 3), value), [0, 1]).selected_.tolist() == [0]


@pytest.mark.parametrize("selector", [FSADFI(k=8), PaperFSADFI()])
def test_a_weight_counts_as_copies(selector):
    X, y = documents(1)
    copies = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = selector.fit(X, y, sample_weight=copies).scores_
    np.testing.assert_allclose(weighted, selector.fit(X.repeat(copies, axis=0), y.repeat(copies)).scores_, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_public_machine_as_learner_equals_the_built_in_one(classes):
    X, y = documents(2, 40, 10, classes)
    replaced = FSADFI(k=4, learner=LeastLearningMachine(C=1.0), n_jobs=2).fit(X, y)
    np.testing.assert_allclose(replaced.scores_, FSADFI(k=4).fit(X, y).scores_, atol=1e-5)


@pytest.mark.parametrize("learner", ["svm", GaussianNB()])
def test_other_learners_find_the_telling_column(learner):
    X, y = np.random.default_rng(0).random((45, 4)), np.arange(45) % 3
    X[:, 2] += 2 * y
    assert FSADFI(k=1, learner=learner).fit(X, y).selected_.tolist() == [2]


def test_learner_without_weights_needs_uniform_memberships():
    with pytest.raises(SettingsError, match="NearestCentroid takes no sample weights"):
        FSADFI(learner=NearestCentroid()).fit(*WINE)
    assert len(FSADFI(k=2, learner=KNeighborsClassifier(), balanced=False).fit(*WINE).selected_) == 2


def test_pool_is_the_best_by_information_gain():
    X, y = documents(3, 100, 80)
    X *= np.random.default_rng(0).random(X.shape) < 0.5
    assert set(FSADFI(pool=9).fit(X, y).selected_) == set(InformationGain(k=9).fit(X, y).selected_)


def test_too_many_grades_are_refused(monkeypatch):
    monkeypatch.setattr(settings, "MAX_DENSE_BYTES", 20_000)
    with pytest.raises(LimitError, match="set a pool"):
        FSADFI().fit(*documents(0, 10, 2000))


@pytest.mark.parametrize(
    "bad",
    [
        {"pool": 0},
        {"min_rate": -1},
        {"sharpness": None},
        {"learner": "tree"},
        {"C": "big"},
        {"membership": "cubic"},
        {"random_state": -1},
        {"n_jobs": 0},
    ],
)
def test_bad_parameter_is_named(bad):
    with pytest.raises(SettingsError, match=next(iter(bad))):
        FSADFI(**bad).fit(*WINE)
