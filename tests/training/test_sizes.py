"""How `train` chooses the number of terms."""

import numpy as np
import pytest

import textfs
from textfs.progress import Observer, observing


def trained(useful, documents=3000, noise=500, **options):
    """Each document has three of its class's `useful` words, and three of `noise`."""
    rng, y = np.random.default_rng(0), np.arange(documents) % 2
    own = 2 * rng.integers(useful // 2, size=(documents, 3)) + y[:, None]
    rows = np.c_[own, useful + rng.integers(noise, size=(documents, 3))]
    texts = [" ".join(f"w{word}" for word in row) for row in rows]
    return textfs.train(texts, list(map(str, y)), features="words", segmenter="whitespace", jobs=1, **options)


def tried(model):
    return [each["terms"] for each in model.describe()["sizes"]]


@pytest.mark.parametrize(("useful", "size"), [(60, 100), (250, 300), (900, 1000)])
def test_it_keeps_the_fewest_terms_that_do_the_work(useful, size):
    assert len(trained(useful).terms) == size


def test_a_lower_alpha_keeps_fewer_terms_and_a_cap_is_not_moved():
    assert len(trained(900, param={"alpha": 0.1}).terms) < 1000
    assert len(trained(900, param={"alpha": 0.1}, terms=500).terms) == 500


@pytest.mark.parametrize(("useful", "tries_all"), [(250, False), (3000, True)])
def test_where_fits_are_slow_the_largest_size_is_tried_only_if_it_may_help(useful, tries_all, monkeypatch):
    monkeypatch.setattr("textfs.training.folds.SLOW_FIT", 0)
    sizes = tried(trained(useful, documents=6000, noise=5000))
    assert sizes[-4:] == [3000, 1000, 300, 100] or sizes[-3:] == [3000, 1000, 300]
    assert (sizes[0] > 3000) == tries_all


def test_a_request_to_stop_ends_the_choice_inside_a_fit():
    class Impatient(Observer):
        def begin(self, name, total, stoppable):
            self.stop_requested |= name == "Weighing terms"

    with observing(Impatient()):
        model = trained(900)
    assert model.describe()["stopped_early"]
    assert not tried(model)
