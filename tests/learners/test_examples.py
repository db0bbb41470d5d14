from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.class_weight import compute_sample_weight

from textfs.learners.examples import Examples, balanced
from textfs.learners.table import CLASSIFIERS, fit_scorer
from textfs.settings import TrainSettings


@given(st.lists(st.integers(0, 3), min_size=1))
def test_full_balance_is_scikit_learns(labels):
    assert balanced(np.array(labels), 1) == pytest.approx(compute_sample_weight("balanced", labels))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_weight_of_two_counts_as_the_document_twice(classifier):
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = sparse.csr_array(normalize(rng.poisson(rng.random((3, 15))[y])), dtype=np.float32)
    times, settings = 1 + 3 * (X[:, [0]].toarray()[:, 0] > 0) * (y == 0), TrainSettings(classifier=classifier)
    rows = np.repeat(np.arange(300), times)
    ways = Examples.of(X, y), replace(Examples.of(X, y), weights=times.astype("f")), Examples.of(X[rows], y[rows])
    plain, weighted, repeated = (fit_scorer(each, settings).scores(X) for each in ways)
    assert np.abs(weighted - repeated).mean() < np.abs(plain - repeated).mean() / 2
