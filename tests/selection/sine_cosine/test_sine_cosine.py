import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

from textfs.progress import Observer, observing
from textfs.selection import IGISCA, IGSCA, InformationGain, PaperIGISCA
from textfs.selection.sine_cosine.igisca import RIDGE_SEARCH

SEARCHES = [
    (IGISCA, "ridge"),
    (IGISCA, "nb"),
    (IGISCA, "knn"),
    (IGISCA, "svm"),
    (PaperIGISCA, "nb"),
    (PaperIGISCA, "knn"),
    (IGSCA, "nb"),
]


@pytest.mark.parametrize(("search", "fitness"), SEARCHES)
def test_the_seed_decides_and_the_jobs_do_not(topical, search, fitness):
    X, y = topical(documents=1600, terms=900, telling=0.15)  # enough to be worth threads
    one, three, other = (
        search(k=20, pool=900, fitness=fitness, population=4, iterations=3, n_jobs=jobs, random_state=seed).fit(X, y)
        for jobs, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert list(one.selected_) == list(three.selected_)
    assert list(one.convergence_) == list(three.convergence_)
    assert list(one.scores_) != list(other.scores_) or list(one.convergence_) != list(other.convergence_)


@pytest.mark.parametrize("fitness", ["ridge", "nb", "knn"])  # the SVM values each term by itself, and can keep a copy
def test_the_default_search_drops_copies_that_a_filter_keeps(fitness):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    # In each class one term marks 70% of the documents and stands eight times over; another marks the rest.
    common = rng.random(400) < 0.7
    columns = [(y == c) & common for c in (0, 1) for _ in range(8)] + [(y == c) & ~common for c in (0, 1)]
    X = np.column_stack(columns).astype(float)
    assert not {16, 17} & set(InformationGain(4).fit(X, y).selected_)
    parameters = {"k": 4, "fitness": fitness} | (RIDGE_SEARCH if fitness == "ridge" else {})  # as `train` sets them
    found = [{16, 17} <= set(IGISCA(**parameters, random_state=seed).fit(X, y).selected_) for seed in range(5)]
    assert sum(found) >= 4


@pytest.mark.parametrize("search", [IGISCA, PaperIGISCA, IGSCA])
def test_the_best_fitness_only_falls(topical, search):
    convergence = search(k=20, pool=100, iterations=15).fit(*topical(telling=0.15)).convergence_
    assert len(convergence) == 16
    assert (np.diff(convergence) <= 1e-6).all()
    assert convergence[-1] < convergence[0]


def test_the_paper_search_is_the_same_with_a_refitted_classifier(topical):
    X, y = topical()
    fast, slow = (
        PaperIGISCA(k=None, pool=60, fitness=fitness, population=6, iterations=8).fit(X, y)
        for fitness in ("nb", MultinomialNB(alpha=0.01))
    )
    assert np.array_equal(fast.accuracies_, slow.accuracies_)
    assert list(fast.selected_) == list(slow.selected_)
    assert set(fast.selected_) <= set(InformationGain(60).fit(X, y).selected_)


def test_giving_up_on_hopeless_subsets_changes_nothing(topical):
    X, y = topical(documents=900, terms=100, telling=0.2)
    X = X.toarray() + np.random.default_rng(0).uniform(0, 0.01, X.shape)  # so that no neighbours tie
    pruned, full = (
        PaperIGISCA(k=None, pool=100, fitness=fitness, population=6, iterations=6).fit(X, y)
        for fitness in ("knn", KNeighborsClassifier(10, weights="distance", metric="cosine"))
    )
    assert np.isnan(pruned.accuracies_).any()
    assert not np.isnan(full.accuracies_).any()
    assert list(pruned.convergence_) == list(full.convergence_)
    assert list(pruned.selected_) == list(full.selected_)


def test_the_time_limit_ends_the_search_with_a_result(topical):
    search = IGISCA(k=20, iterations=10**6, max_time=1e-6).fit(*topical())
    assert search.stopped_early_
    assert len(search.selected_) == 20


def test_a_stop_request_ends_the_search_with_the_best_so_far(topical):
    class Impatient(Observer):
        steps = 0

        def advance(self, steps=1):
            self.steps += steps
            self.stop_requested = self.steps == 3

    with observing(Impatient()):
        search = PaperIGISCA(k=20).fit(*topical())
    assert len(search.convergence_) == 3
    assert search.stopped_early_


def test_a_large_corpus_is_scored_on_a_sample(topical):
    X, y = topical(documents=1500)
    sampled, whole = (IGISCA(k=30, iterations=3, max_samples=size).fit(X, y) for size in (400, 2000))
    assert list(sampled.convergence_) != list(whole.convergence_)
    assert np.mean(sampled.selected_ >= 120) > 0.8
