import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from textfs.errors import SettingsError
from textfs.selection import FILTERS, SELECTORS, Selection, Selector, make_selector
from textfs.selection.parameters import Count, Share, parameterized

pytestmark = pytest.mark.filterwarnings("ignore::textfs.errors.TextfsWarning")


def quick(name, **parameters):
    own = make_selector(name).get_params()
    small = {"iterations": 2, "population": 4} if "population" in own else {}
    return make_selector(name, **{key: value for key, value in (small | parameters).items() if key in own})


@pytest.mark.parametrize("name", SELECTORS)
def test_passes_the_estimator_checks(name):
    check_estimator(quick(name), on_skip=None)


@pytest.mark.parametrize("fitness", ["knn", "svm"])
def test_the_search_passes_them_with_every_fitness(fitness):
    check_estimator(quick("igisca", fitness=fitness, k=2), on_skip=None)


@pytest.mark.parametrize("name", [name for name in SELECTORS if name != "none"])
def test_obeys_the_cap_inside_a_pipeline(name, topical):
    X, y = topical()
    pipeline = make_pipeline(quick(name, k=12), MultinomialNB()).fit(X, y)
    selector = pipeline[0]
    assert 0 < len(set(selector.selected_)) == len(selector.selected_) == pipeline[1].n_features_in_ <= 12
    assert selector.scores_.shape == (X.shape[1],)
    assert np.isfinite(selector.scores_[selector.selected_]).all()


def test_a_bad_name_lists_the_good_ones():
    with pytest.raises(SettingsError, match=r"'igg'.*ig-balanced.*cmim"):
        make_selector("igg")


def test_a_bad_parameter_lists_the_good_ones():
    with pytest.raises(SettingsError, match=r"'steps'.*iterations.*population"):
        make_selector("igisca", steps=3)


@pytest.mark.parametrize("name", SELECTORS)
def test_a_bad_value_of_any_parameter_is_our_own_error(name, topical):
    X, y = topical(60, 40)
    for parameter in make_selector(name).get_params():
        with pytest.raises(SettingsError):
            quick(name, **{parameter: "nonsense"}).fit(X, y)


def test_the_filters_are_those_that_only_count():
    assert FILTERS == ["none", "df", "mi", "chi2", "ig", "ig-balanced"]


def test_a_new_selector_is_a_class_and_a_row_and_its_fields_check_themselves(topical, monkeypatch):
    @parameterized
    class EveryOther(Selector):
        k: int | None = 3
        step: Count = 2
        share: Share | None = None

        def _select(self, X, y, sample_weight):
            return Selection(np.arange(self.k) * self.step, np.zeros(X.shape[1]))

    monkeypatch.setitem(SELECTORS, "every-other", EveryOther)
    X, y = topical(60, 40)
    assert make_selector("every-other", step=5).fit(X, y).selected_.tolist() == [0, 5, 10]
    for bad, message in [({"step": None}, "step must be a number"), ({"step": 0.5}, "whole"), ({"share": 2}, "most 1")]:
        with pytest.raises(SettingsError, match=message):
            make_selector("every-other", **bad).fit(X, y)
