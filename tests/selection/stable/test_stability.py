import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from textfs.errors import SettingsError
from textfs.selection.stable.measures import jaccard, kuncheva, nogueira, selection_frequency, spearman


def runs(least, most):
    return st.lists(st.sets(st.integers(0, 11), min_size=least, max_size=most), min_size=2, max_size=6)


def test_small_cases_by_hand():
    assert jaccard([[0, 1, 2], [1, 2, 3], [7]]) == pytest.approx(0.5 / 3)
    assert kuncheva([[0, 1, 2], [1, 2, 3]], 10) == pytest.approx(11 / 21)
    assert kuncheva([[0, 1], [2, 3]], 4) == -1
    assert spearman([[1, 2, 3], [3, 2, 1]]) == pytest.approx(-1)


@given(runs(4, 4))
def test_nogueira_equals_kuncheva_at_equal_sizes(subsets):
    assert nogueira(subsets, 12) == pytest.approx(kuncheva(subsets, 12))


@given(runs(1, 9))
def test_nogueira_follows_its_definition_and_takes_masks_or_terms(subsets):
    masks = np.array([[column in subset for column in range(12)] for subset in subsets])
    expected = 1 - masks.var(axis=0, ddof=1).mean() / (masks.mean() * (1 - masks.mean()))
    for form in (subsets, masks, masks.tolist(), (map(str, subset) for subset in subsets)):
        assert nogueira(form, 12) == pytest.approx(expected)


def test_chance_is_zero_only_for_the_corrected_measures():
    random = np.random.default_rng(0)
    subsets = [random.choice(200, 100, replace=False) for _ in range(30)]
    assert abs(nogueira(subsets, 200)) < 0.02
    assert jaccard(subsets) == pytest.approx(1 / 3, abs=0.02)


def test_spearman_with_ties_matches_scipy():
    scores = np.random.default_rng(0).integers(4, size=(4, 30))
    assert spearman(scores) == pytest.approx(np.mean([spearmanr(a, b).statistic for a, b in combinations(scores, 2)]))


def test_undefined_cases():
    assert jaccard([[], []]) == 1
    assert math.isnan(spearman([[1, 1], [1, 2]]))
    assert math.isnan(kuncheva([[0], [0, 1]], 5))
    for measure in (kuncheva, nogueira):
        assert math.isnan(measure([[], []], 2))
        assert math.isnan(measure([[0, 1], [1, 0]], 2))


def test_selection_frequency_counts_a_run_once():
    assert list(selection_frequency([["b", "a", "a"], ["a", "c"]]).items()) == [("a", 1), ("b", 0.5), ("c", 0.5)]


@pytest.mark.parametrize(
    ("measure", "arguments", "message"),
    [
        (jaccard, ([[1]],), "at least two"),
        (spearman, ([[1, 2]],), "at least two"),
        (spearman, ([[1, 2], [1, 2, 3]],), "shared vocabulary"),
        (spearman, ([[1, 2], [1, math.nan]],), "every feature"),
        (nogueira, ([[1, 2], [3, 4]], 3), "whole vocabulary"),
        (kuncheva, ([[1], [1]], 0), "features"),
    ],
)
def test_bad_input_says_why(measure, arguments, message):
    with pytest.raises(SettingsError, match=message):
        measure(*arguments)
