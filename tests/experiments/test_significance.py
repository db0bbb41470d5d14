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
from textfs.experiments.significance import mcnemar, mcnemar_over_folds
from textfs.runtime.workers import Workers
from textfs.selection import selector_name
from textfs.settings import RunSettings, TrainSettings
from textfs.training.dataset import Split


def test_worked_examples():
    assert mcnemar(np.arange(10) < 9, np.arange(10) == 9) == pytest.approx(2 * 11 / 1024)
    # Folds that agree: McNemar's statistic with the correction for continuity, of 30 wins and 15 losses.
    folds = [np.repeat([1, -1, 0], [6, 3, 91])] * 5
    assert mcnemar_over_folds(folds) == pytest.approx(stats.chi2.sf((30 - 15 - 1) ** 2 / 45, 1), rel=1e-4)
    assert mcnemar_over_folds(folds * 3, repeats=3) == pytest.approx(mcnemar_over_folds(folds), rel=1e-4)
    # Folds that disagree far more than their documents explain: the t-test on the folds.
    gaps = np.array([0.2, 0.4, 0.0, 0.3, 0.1])
    folds = [(np.arange(50_000) < 50_000 * gap).astype(int) for gap in gaps]
    assert mcnemar_over_folds(folds) == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue, rel=1e-2)
    assert mcnemar_over_folds([np.zeros(9, int)] * 5) == 1


@pytest.mark.parametrize(
    ("gap", "luck", "least", "most"), [(0, 0, 0, 0.05), (0, 0.03, 0, 0.075), (0, 0.1, 0, 0.075), (0.03, 0, 0.75, 1)]
)
def test_false_alarms_and_power_on_2000_documents(gap, luck, least, most):
    """The methods disagree on 15% of the documents, and `luck` moves the gap of each fold."""
    rng, called = np.random.default_rng(0), []
    for _ in range(1000):
        leads, draws = rng.normal(gap, luck, (5, 1)), rng.random((5, 400))
        differences = (draws < (0.15 + leads) / 2).astype(int) - (draws > 1 - (0.15 - leads) / 2)
        called.append(mcnemar_over_folds(list(differences)) < 0.05)
    assert least <= np.mean(called) <= most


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
        called += any(row["verdict"] == "worse" for row in result.against_best(result.series))  # `rows` bootstraps
    assert called <= 8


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
