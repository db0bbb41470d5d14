from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import rankdata
from sklearn.feature_selection import SelectKBest
from sklearn.utils.estimator_checks import check_estimator

from textfs.errors import SettingsError, TextfsWarning
from textfs.progress import Observer, observing
from textfs.selection.base import Selection, Selector
from textfs.selection.filters import BalancedInformationGain, ChiSquare, InformationGain
from textfs.selection.fuzzy.fsa_dfi import PaperFSADFI
from textfs.selection.row_sparse.sr_fs import SRFS
from textfs.selection.stable.ensemble import Ensemble, rank_votes
from textfs.selection.stable.margin_weights import MarginWeighted

RANDOM = np.random.default_rng(0)
Y = np.repeat([0, 1, 2], [40, 20, 1])
X = RANDOM.random((61, 50)) * (RANDOM.random((61, 50)) < RANDOM.uniform(0.05, 0.4, (3, 50))[Y])


@pytest.fixture
def spy(monkeypatch):
    """A selector class that notes its fits, each of which takes four seconds on the ensemble's clock."""

    class Spy(Selector):
        fits = []  # noqa: RUF012

        def __init__(self, k=2, max_time=None, random_state=0):
            self.k, self.max_time, self.random_state = k, max_time, random_state

        def _select(self, X, y, sample_weight):
            self.fits.append(SimpleNamespace(X=X, y=y, **self.get_params()))
            return Selection(np.arange(self.k), np.zeros(X.shape[1]))

    monkeypatch.setattr("textfs.runtime.deadline.time", SimpleNamespace(monotonic=lambda: 4.0 * len(Spy.fits)))
    return Spy


def test_votes_are_mean_ranks_with_the_rest_tied_for_last():
    orders = [RANDOM.permutation(9)[:4] for _ in range(5)]
    places = np.zeros((5, 9))
    np.put_along_axis(places, np.array(orders), [4, 3, 2, 1], axis=1)
    np.testing.assert_allclose(
        rank_votes(orders, 9, np.ones(5)), (rankdata(places, axis=1).mean(axis=0) - 3) / (9 - 3), atol=1e-9
    )


@pytest.mark.parametrize("selector", [BalancedInformationGain(k=10), PaperFSADFI()])
def test_one_run_follows_the_members_order_and_size(selector):
    voted = Ensemble(selector, k=None, runs=1).fit(X, Y)
    assert voted.selected_.tolist() == voted.subsets_[0].tolist()


def test_subset_selectors_give_their_usual_size_not_their_union():
    voted = Ensemble(PaperFSADFI(min_rate=1), runs=6).fit(X, Y)
    sizes = [len(subset) for subset in voted.subsets_]
    assert min(sizes) <= len(voted.selected_) <= max(sizes) < len(set(np.concatenate(voted.subsets_)))


def test_resamples_are_stratified_and_members_get_their_own_seeds(spy):
    Ensemble(spy(k=2), k=5, runs=4).fit(X, Y)
    assert all(np.bincount(fit.y).tolist() == [32, 16, 1] and fit.k == 5 for fit in spy.fits)
    assert all(len(np.unique(fit.X, axis=0)) == 49 for fit in spy.fits)
    assert len({fit.X.tobytes() for fit in spy.fits}) == len({fit.random_state for fit in spy.fits}) == 4


def test_only_the_seed_changes_the_result():
    def scores(matrix, labels, seed=0):
        return Ensemble([InformationGain(k=8), ChiSquare(k=8)], 5, 3, seed).fit(matrix, labels).scores_

    np.testing.assert_array_equal(scores(X, Y), scores(sparse.csr_array(X[::-1]), 5 - Y[::-1]))
    assert not np.array_equal(scores(X, Y), scores(X, Y, seed=1))


def test_weights_reach_the_members():
    copies = np.arange(len(Y)) % 4 + 1
    selector = Ensemble(InformationGain(k=8), k=8, runs=3)
    weighted = selector.fit(X, Y, sample_weight=copies).scores_
    np.testing.assert_array_equal(weighted, selector.fit(X.repeat(copies, axis=0), Y.repeat(copies)).scores_)
    assert not np.array_equal(weighted, selector.fit(X, Y).scores_)


def test_unsupervised_members_need_no_labels_and_take_no_weights():
    selector = Ensemble(SRFS(k=5), k=5, runs=2)
    assert len(selector.fit(X).selected_) == 5
    with pytest.warns(TextfsWarning, match="do not reach SRFS"):
        selector.fit(X, sample_weight=np.ones(len(X)))


def test_k_reaches_a_selector_inside_a_member():
    assert len(Ensemble(MarginWeighted(InformationGain(k=2)), k=7, runs=2).fit(X, Y).selected_) == 7


def test_max_time_is_shared_by_the_whole_ensemble(spy):
    with pytest.warns(TextfsWarning, match="3 of its 5 members"):
        voted = Ensemble(spy(max_time=10), k=2, runs=5).fit(X, Y)
    assert [fit.max_time for fit in spy.fits] == pytest.approx([10 / 5, 6 / 4, 2 / 3])
    assert voted.selected_.tolist() == [0, 1]


def test_a_stop_request_keeps_the_members_so_far(spy):
    class Impatient(Observer):
        def advance(self, steps=1):
            self.stop_requested = len(spy.fits) == 2

    with observing(Impatient()), pytest.warns(TextfsWarning, match="2 of its 20"):
        assert len(Ensemble(spy(), k=2).fit(X, Y).subsets_) == 2


@pytest.mark.parametrize("bad", [{"runs": 0}, {"fraction": 0}, {"fraction": 1.5}, {"random_state": "x"}])
def test_bad_parameter_is_named(bad):
    with pytest.raises(SettingsError, match=next(iter(bad))):
        Ensemble(InformationGain(), **bad).fit(X, Y)


@pytest.mark.parametrize("members", [[], "ig", SelectKBest()])
def test_members_must_be_selectors(members):
    with pytest.raises(SettingsError, match="such as InformationGain"):
        Ensemble(members).fit(X, Y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_checks():
    check_estimator(Ensemble(InformationGain(k=2), k=2, runs=2))
