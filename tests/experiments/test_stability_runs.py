from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

from textfs.errors import SettingsError
from textfs.experiments.stability_runs import measure_stability, ranking
from textfs.settings import RunSettings, TrainSettings
from textfs.training.cross_validation import Outcome

HERE = RunSettings(jobs=1, cache=False)


@pytest.fixture(scope="module")
def study(sample):
    settings = TrainSettings(selector_params={"iterations": 2, "population": 4})
    return measure_stability(sample, ["ig", "igisca-paper"], 40, runs=3, settings=settings, run=HERE)


def test_variation_by_seed_is_told_from_variation_by_data(study):
    rows = {(row["selector"], row["varied"]): row for row in study.rows}
    for measure in ("nogueira", "jaccard", "kuncheva", "spearman"):
        assert rows["ig", "seed"][measure] == 1
        assert 0 < rows["ig", "data"][measure] < 1
    assert rows["ig", "seed"]["accuracy_std"] == 0
    assert all(0 < rows["igisca-paper", "seed"][measure] < 1 for measure in ("nogueira", "jaccard", "spearman"))
    assert [series.splits for series in study.series] == [[0, 1, 2], [0, 0, 0]] * 2


def test_measures_are_over_one_vocabulary_and_scores_over_other_documents(study):
    row, trials = study.rows[0], study.series[0].trials
    assert row["vocabulary"] == len({column for trial in trials for column in trial.candidates})
    assert row["vocabulary"] > max(len(trial.candidates) for trial in trials)
    shared = fmean(len(set(one.selected) & set(other.selected)) for one, other in combinations(trials, 2))
    chance = 40 * 40 / row["vocabulary"]
    assert row["nogueira"] == pytest.approx((shared - chance) / (40 - chance))
    for train, test, _ in study.data.splits:
        assert (len(train), len(test), len({*train, *test})) == (144, 36, 180)


def test_frequencies_count_the_runs_that_kept_each_term(study):
    rows = [row for row in study.frequencies() if row["selector"] == "ig"]
    kept = [set(study.data.terms[trial.selected]) for trial in study.series[0].trials]
    assert {row["term"]: row["frequency"] for row in rows} == {
        term: sum(term in run for run in kept) / 3 for term in set().union(*kept)
    }
    assert {row["term"] for row in rows if row["seed_frequency"] == 1} == kept[0]
    assert [row["frequency"] for row in rows] == sorted((row["frequency"] for row in rows), reverse=True)


def test_kept_terms_rank_first_and_absent_ones_tie_with_the_worst():
    nothing = np.empty(0)
    trial = Outcome(nothing, nothing, 0, np.array([7]), nothing, np.array([2, 7, 9]), np.array([0.9, 0.5, 0.1]))
    two, absent, seven, nine = ranking(trial, np.array([2, 5, 7, 9]))
    assert seven > two > nine == absent


def test_more_runs_reuse_the_earlier_ones(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path))
    first, second = (measure_stability(sample, "rfe", 40, runs=runs, run=RunSettings(jobs=1)) for runs in (2, 3))
    assert (first.reused, first.cells, second.reused, second.cells) == (0, 3, 3, 5)
    noisy = [measure_stability(sample, "rfe", 40, runs=2, noise=5, run=RunSettings(jobs=1)) for _ in range(2)]
    assert [(each.reused, each.cells) for each in noisy] == [(3, 5), (5, 5)]


def test_an_ensemble_makes_a_filter_depend_on_the_seed(sample):
    by_seed = measure_stability(sample, "ig", 40, runs=2, settings=TrainSettings(ensemble=2), run=HERE).rows[1]
    assert by_seed["ensemble"] == 2
    assert by_seed["nogueira"] < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 1}, "--runs must be"),
        ({"holdout": 1}, "--holdout must be"),
        ({"settings": TrainSettings(selector_params={"random_state": 1})}, "give --seed"),
    ],
)
def test_mistakes_are_found_before_reading(tmp_path, options, message):
    with pytest.raises(SettingsError, match=message):
        measure_stability(tmp_path / "missing", "rfe", **options)
