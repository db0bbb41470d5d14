import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

import textfs
from textfs.experiments.cells import run_cells
from textfs.experiments.comparison import Comparison
from textfs.experiments.corpora import ScoredDataset
from textfs.experiments.significance import corrected_t_test, mcnemar
from textfs.runtime.workers import Workers
from textfs.selection import selector_name
from textfs.settings import RunSettings, TrainSettings
from textfs.training.dataset import Split


def test_worked_examples():
    assert mcnemar(np.arange(10) < 9, np.arange(10) == 9) == pytest.approx(2 * 11 / 1024)
    differences = np.array([0.02, 0.04, 0.0, 0.03, 0.01])  # variance 0.00025, so t = 0.02 / sqrt(0.45 * 0.00025)
    assert corrected_t_test(differences, 0.25) == pytest.approx(2 * stats.t.sf(1.885618, 4))
    assert corrected_t_test(differences, 0) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    assert corrected_t_test(np.zeros(5), 0.25) == 1


@pytest.mark.parametrize("folds", [1, 5])
def test_equally_good_random_selectors_are_seldom_called_different(folds):
    called = 0
    for seed in range(100):
        rng, y = np.random.default_rng(seed), np.arange(100) % 2
        counts = rng.poisson(np.where(np.arange(60) % 2 == y[:, None], 0.45, 0.25)).astype(np.float32)
        splits = [Split(*each) for each in StratifiedKFold(max(folds, 2)).split(y, y)][:folds]
        scored = [np.arange(len(split.test)) for split in splits]
        data = ScoredDataset(np.arange(60), ["a", "b"], sparse.csr_array(counts), y, splits, scored=scored, far=scored)
        names = [selector_name(lambda X, y, rng=rng: rng.random(X.shape[1]), name) for name in ("one", "other")]
        with Workers(RunSettings(jobs=1, cache=False)) as workers:
            rows = [[(split, TrainSettings(name, 20, classifier="nb")) for split in range(folds)] for name in names]
            result = Comparison(data, *run_cells(data, rows, workers))
        called += min(result.against_best()[1]) < 0.05  # `rows` would spend most of the time on its bootstrap
    assert called <= 10


def test_repeats_deal_new_folds(sample):
    once, twice = (
        textfs.compare(sample, selectors="ig", terms=30, classifiers="nb", folds=3, repeats=repeats, jobs=1).rows[1]
        for repeats in (1, 2)
    )
    assert once["split_accuracies"] == twice["split_accuracies"][:3] != twice["split_accuracies"][3:]
    assert (twice["splits"], twice["documents"]) == (6, once["documents"])


def test_always_answering_matches_scikit_learn(sample):
    result = textfs.compare(sample, selectors="ig", terms=3, classifiers="nb", always_answer=True, jobs=1)
    data, kept = textfs.vectorize(sample / "train", sample / "test"), result.series[1].trials[0].selected
    X, X_test = (normalize(each[:, np.isin(data.terms, result.data.terms[kept])]) for each in (data.X, data.X_test))
    assert not np.diff(X_test.indptr).all()
    assert result.rows[1]["accuracy"] == MultinomialNB(alpha=0.01).fit(X, data.y).score(X_test, data.y_test)
