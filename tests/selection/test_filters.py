import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

from textfs.selection import (
    BalancedInformationGain,
    InformationGain,
    chi_square,
    document_frequency,
    information_gain,
    mutual_information,
)


def random_problem(seed):
    rng = np.random.default_rng(seed)
    y = np.concatenate([[0, 1, 2], rng.integers(3, size=rng.integers(5, 40))])
    return (rng.random((len(y), 12)) < rng.random(12)) * rng.uniform(0.1, 3, (len(y), 12)), y


@given(st.integers(0, 10**6))
def test_scores_match_their_references(seed):
    X, y = random_problem(seed)
    present = X > 0
    assert document_frequency(X) == pytest.approx(present.sum(axis=0))
    assert information_gain(sparse.csr_array(X), y) == pytest.approx(
        [mutual_info_score(y, column) for column in present.T], abs=1e-9
    )
    for column, chi, lift in zip(present.T, chi_square(X, y), mutual_information(X, y), strict=True):
        if column.all() or not column.any():
            assert chi == lift == 0
            continue
        tables = [[[np.sum((column == a) & ((y == c) == b)) for a in (0, 1)] for b in (0, 1)] for c in range(3)]
        assert chi == pytest.approx(max(chi2_contingency(table, correction=False)[0] for table in tables), abs=1e-8)
        assert lift == pytest.approx(np.log(max(column[y == c].mean() for c in range(3)) / column.mean()), abs=1e-9)


@given(st.integers(0, 10**6))
def test_balanced_selection_ignores_class_names_and_row_order(seed):
    X, y = random_problem(seed)
    rows = np.random.default_rng(seed).permutation(len(y))
    first = BalancedInformationGain(7).fit(X, y).selected_
    assert list(first) == list(BalancedInformationGain(7).fit(X[rows], np.array(list("cab"))[y[rows]]).selected_)
    assert len(set(first)) == 7


def test_a_small_class_gets_its_turn():
    y = np.repeat([0, 1, 2], [20, 20, 2])
    X = np.column_stack([y == 0, y == 0, y == 1, y == 1, y == 2]).astype(float)
    assert sorted(InformationGain(3).fit(X, y).selected_) == [0, 1, 2]
    assert sorted(BalancedInformationGain(3).fit(X, y).selected_) == [0, 2, 4]
