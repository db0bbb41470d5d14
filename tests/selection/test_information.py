from collections import Counter
from math import log

import numpy as np
import pytest
from scipy import sparse

from textfs.errors import LimitError, SettingsError
from textfs.selection.filters import InformationGain, information_gain
from textfs.selection.information import CRITERIA, GreedyInformation


def entropy(*variables):
    samples = len(variables[0])
    return -sum(count / samples * log(count / samples) for count in Counter(zip(*variables, strict=True)).values())


def shared(a, b, *given):
    """I(a; b | given)."""
    return entropy(a, *given) + entropy(b, *given) - entropy(a, b, *given) - (entropy(*given) if given else 0)


def jointly(x, s, y):
    return entropy(x, s) + entropy(y) - entropy(x, s, y)


DEFINITIONS = {
    "mrmr": lambda x, y, S: shared(x, y) - np.mean([shared(x, s) for s in S]),
    "mifs": lambda x, y, S: shared(x, y) - 0.5 * sum(shared(x, s) for s in S),
    "jmi": lambda x, y, S: sum(jointly(x, s, y) for s in S),
    "cmim": lambda x, y, S: min(shared(x, y, s) for s in S),
    "cife": lambda x, y, S: shared(x, y) - sum(shared(x, s) - shared(x, s, y) for s in S),
    "icap": lambda x, y, S: shared(x, y) - sum(max(0, shared(x, s) - shared(x, s, y)) for s in S),
    "disr": lambda x, y, S: sum(jointly(x, s, y) / entropy(x, s, y) for s in S),
    "cmi": lambda x, y, S: shared(x, y, *S),
}


def slow_search(codes, y, criterion, k):
    columns, y = codes.T.tolist(), y.tolist()
    order = [int(np.argmax([shared(x, y) for x in columns]))]
    while len(order) < k:
        picked = [columns[j] for j in order]
        merits = np.round([DEFINITIONS[criterion](x, y, picked) for x in columns], 10)
        merits[order] = -np.inf
        order.append(int(merits.argmax()))
    return order


def data(text):
    """A matrix, its levels and its classes."""
    random = np.random.default_rng(0)
    y = random.integers(3, size=200)
    if text:
        codes = random.random((200, 12)) < random.uniform(0.02, 0.4, (3, 12))[y]
        return sparse.csr_array(codes * random.uniform(0.1, 1, codes.shape)), codes, y
    codes = random.binomial(4, random.uniform(0.35, 0.65, (3, 12))[y])
    codes[0], codes[1] = 0, 4
    return 3.0 * codes - 7, codes, y


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_order_follows_the_definition(criterion, text):
    X, codes, y = data(text)
    expected = slow_search(codes, y, criterion, 5)
    other_storage = X.toarray() if text else sparse.csr_array(X)
    for matrix in (X, other_storage):
        assert GreedyInformation(criterion, k=5, beta=0.5).fit(matrix, y).selected_.tolist() == expected


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_weight_counts_as_copies(criterion):
    X, _, y = data(text=False)
    copies = np.arange(len(y)) % 4
    selector = GreedyInformation(criterion, k=4, pool=9)
    weighted = selector.fit(X, y, sample_weight=copies).scores_
    np.testing.assert_allclose(weighted, selector.fit(X.repeat(copies, axis=0), y.repeat(copies)).scores_, atol=1e-9)


def test_scores_are_the_merits_when_picked():
    X, codes, y = data(text=True)
    selector = GreedyInformation("cmim", k=2).fit(X, y)
    first, second = selector.selected_
    assert selector.scores_[first] == pytest.approx(information_gain(X, y).max())
    assert selector.scores_[second] == pytest.approx(shared(codes[:, second], y, codes[:, first]))
    assert np.count_nonzero(selector.scores_) == 2


def test_cmi_stops_once_the_class_is_known():
    a, b, noise = np.array(np.unravel_index(np.arange(8), (2, 2, 2)))
    assert GreedyInformation("cmi").fit(np.column_stack([a, a, noise, b]), 2 * a + b).selected_.tolist() == [0, 3]


@pytest.mark.parametrize("text", [True, False])
def test_pool_is_the_best_by_information_gain(text):
    X, codes, y = data(text)
    best = InformationGain(k=4).fit(X, y).selected_ if text else np.argsort([shared(x, y) for x in codes.T])[-4:]
    assert set(GreedyInformation(pool=4).fit(X, y).selected_) == set(best)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_constant_columns_are_kept_only_if_there_is_no_other(criterion):
    assert GreedyInformation(criterion).fit([[3, 0, 0], [3, 1, 0]], [0, 1]).selected_.tolist() == [1]
    assert GreedyInformation(criterion).fit([[3, 0], [3, 0]], [0, 1]).selected_.tolist() == [0]


def test_too_many_bins_are_refused():
    with pytest.raises(LimitError, match="fewer bins"):
        GreedyInformation(bins=10**6).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("bad", [{"criterion": "best"}, {"bins": 1}, {"beta": -1}, {"beta": None}, {"pool": 0}])
def test_bad_parameter_is_named(bad):
    with pytest.raises(SettingsError, match=next(iter(bad))):
        GreedyInformation(**bad).fit([[0], [1]], [0, 1])
