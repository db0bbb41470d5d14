import random
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np
import pytest

from textfs import TextClassifier, evaluate
from textfs.errors import CorpusError, SettingsError, TextfsWarning
from textfs.experiments import cells
from textfs.experiments.cells import listed, selector_names
from textfs.experiments.comparison import compare, with_baselines
from textfs.selection import SELECTORS
from textfs.settings import RunSettings, TextSettings, TrainSettings

HERE = RunSettings(jobs=1, cache=False)
CACHED = RunSettings(jobs=1)
SPACED = TextSettings(features="words", segmenter="whitespace")
WORDS = [chr(0x4E00 + number) + "词" for number in range(600)]


def noise(rng, documents, words=WORDS, length=40):
    return [" ".join(rng.choices(words, k=length)) for _ in range(documents)]


def without_seconds(comparison):
    return [{**row, "seconds": None} for row in comparison.rows]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def topics(write_corpus):
    rng = random.Random(0)
    return write_corpus({"甲": noise(rng, 20, WORDS[:120], 10), "乙": noise(rng, 20, WORDS[40:160], 10)})


@pytest.fixture
def selections(monkeypatch):
    """The settings that each selection of this process served."""
    served, real = [], cells.run_trials

    def spy(fold, counts, y):
        served.append(fold.fit.variants)
        return real(fold, counts, y)

    monkeypatch.setattr(cells, "run_trials", spy)
    return served


@pytest.mark.filterwarnings("ignore::textfs.errors.TextfsWarning")
def test_every_selector_scores_chance_on_random_labels(write_corpus):
    rng = random.Random(1)
    corpus = write_corpus({label: noise(rng, 50, length=150) for label in "甲乙"})
    quick = TrainSettings(selector_params={"iterations": 3})
    rows = compare(corpus, SELECTORS, 40, folds=3, settings=quick, text=SPACED, run=HERE).rows
    assert {row["selector"] for row in rows} == set(SELECTORS)
    # Selecting these 40 terms before splitting scores about 0.8.
    assert all(0.3 < row["accuracy"] < 0.68 for row in rows), [(row["selector"], row["accuracy"]) for row in rows]


@pytest.mark.filterwarnings("ignore::textfs.errors.TextfsWarning")
def test_copies_of_a_text_stay_in_one_fold(write_corpus):
    rng = random.Random(2)
    corpus = write_corpus({"甲": noise(rng, 30) * 3, "乙": noise(rng, 30) * 3})
    settings = TrainSettings(keep_duplicates=True, neighbors=1)
    row = compare(corpus, "none", None, "knn", settings=settings, text=SPACED, run=HERE).rows[0]
    assert (row["documents"], row["all_documents"]) == (60, 180)
    assert max(row["accuracy"], row["all_accuracy"]) < 0.7


@pytest.mark.parametrize("classifier", ["nb", "knn", "svm"])
def test_a_row_is_what_training_and_evaluating_give(sample, sample_texts, classifier):
    row = compare(sample, "chi2", 80, classifier, run=HERE).rows[-1]
    model = TextClassifier(selector="chi2", terms=80, classifier=classifier, jobs=1).fit(*sample_texts["train"]).model_
    scores = evaluate(model, sample / "test", jobs=1).to_dict()
    expected = {**scores["unseen"], "unanswered": scores["unanswered"]}
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    binomial = (row["accuracy"] * (1 - row["accuracy"]) / row["documents"]) ** 0.5
    assert row["accuracy_std"] == pytest.approx(binomial, rel=0.25)


def test_mean_and_spread_are_over_the_folds(topics):
    result = compare(topics, "chi2", 10, folds=4, text=SPACED, run=HERE)
    data, trials = result.data, result.series[-1].trials
    assert sorted(np.concatenate([split.test for split in data.splits])) == list(range(40))
    scores = [np.mean(data.y[split.test] == trial.predicted) for split, trial in zip(data.splits, trials, strict=True)]
    assert stdev(scores) > 0
    assert (result.rows[-1]["accuracy"], result.rows[-1]["accuracy_std"]) == pytest.approx(
        (fmean(scores), stdev(scores))
    )


def test_scores_leave_out_test_documents_that_were_in_training(write_corpus):
    train = write_corpus({"甲": ["猫 鱼", "猫 虾"], "乙": ["狗 肉", "狗 骨"]}, "a")
    test = write_corpus({"甲": ["猫 鱼", "狗 草"], "乙": ["狗 肉", "狗 骨"]}, "b")
    row = compare(train, "none", test=test, text=SPACED, run=HERE).rows[0]
    assert (row["scored_on"], row["documents"], row["accuracy"]) == ("unseen", 1, 0)
    assert (row["all_documents"], row["all_accuracy"]) == (4, 0.75)
    with pytest.warns(TextfsWarning, match="say nothing about new ones"):
        assert compare(train, "none", test=train, text=SPACED, run=HERE).rows[0]["scored_on"] == "all"


def test_a_label_that_training_lacks_counts_as_wrong(write_corpus):
    train = write_corpus({"b": ["猫 鱼", "猫 虾"], "c": ["狗 肉", "狗 骨"]}, "one")
    test = write_corpus({"a": ["猫 草"], "b": ["猫 叫"], "c": ["狗 叫"]}, "two")
    with pytest.warns(TextfsWarning, match="lacks these labels.*: a"):
        assert compare(train, "none", test=test, text=SPACED, run=HERE).rows[0]["accuracy"] == pytest.approx(2 / 3)


def test_a_corpus_with_nothing_to_hold_out_is_refused(write_corpus):
    with pytest.raises(CorpusError, match="none can be held out"):
        compare(write_corpus({"甲": ["猫 鱼"], "乙": ["狗 肉"]}), "ig", text=SPACED, run=HERE)


def test_baselines_come_once_and_stay_plain():
    def rows(selectors, terms, **shared):
        grid = with_baselines(selector_names(selectors), listed("terms", terms), "nb", TrainSettings(**shared))
        return [(one.selector, one.terms, one.pool, one.ensemble) for one in grid]

    none = ("none", None, None, None)
    assert rows(["ig", "none", "ig"], [5, 9, 5]) == [none, ("ig", 5, None, None), ("ig", 9, None, None)]
    assert rows("none", None) == rows("ig", None) == [none, ("ig", 1000, None, None)]
    assert rows("ig", 5, ensemble=3) == [none, ("ig", 5, None, None), ("ig", 5, None, 3)]
    assert rows("igisca", None, pool=30) == [none, ("ig", 30, None, None), ("igisca", None, 30, None)]
    assert rows(["df", "rfe"], 5, pool=30)[2:] == [("df", 5, None, None), ("rfe", 5, 30, None)]


def test_a_parameter_reaches_every_selector_that_has_it_unless_one_is_named():
    shared = TrainSettings(selector_params={"igisca_paper.iterations": 2, "iterations": 5})
    grid = with_baselines(["chi2", "igisca", "igisca-paper"], [5], "nb", shared)[2:]
    assert [one.selector_params for one in grid] == [{}, {"iterations": 5}, {"iterations": 2}]


@pytest.mark.parametrize(
    ("selectors", "options", "message"),
    [
        (["ig", "igg"], {}, "Unknown selector 'igg': choose from none"),
        ([], {}, "--selectors is empty"),
        ("rfe", {"selector_params": {"speed": 1}}, "no parameter 'speed'.*rfe has .*keep"),
        ("rfe", {"selector_params": {"igisca.alpha": 1}}, "not listed: use rfe"),
        ("igisca", {"selector_params": {"population": 0}}, "igisca: population must be"),
        ("igisca", {"sample_weights": True}, "cannot use sample weights"),
        ("ig", {"pool": 50}, "drop --pool"),
    ],
)
def test_mistakes_are_found_before_reading(tmp_path, selectors, options, message):
    with pytest.raises(SettingsError, match=message):
        compare(tmp_path / "missing", selectors, 5, settings=TrainSettings(**options))


@pytest.mark.parametrize(("fixed", "searches"), [({}, [["nb"], ["knn"]]), ({"fitness": "nb"}, [["nb", "knn"]])])
def test_classifiers_share_a_selection_unless_they_are_its_fitness(topics, selections, fixed, searches):
    settings = TrainSettings(selector_params={"iterations": 1, **fixed})
    compare(topics, ["chi2", "igisca"], 10, ["nb", "knn"], folds=2, settings=settings, text=SPACED, run=HERE)
    for selector, expected in (("chi2", [["nb", "knn"]]), ("igisca", searches)):
        served = [[one.classifier for one in variants] for variants in selections if variants[0].selector == selector]
        assert sorted(served) == sorted(expected * 2)


def test_an_interrupted_run_resumes(topics, selections, monkeypatch):
    spy = cells.run_trials

    def interrupted(*arguments):
        if len(selections) == 4:
            raise KeyboardInterrupt
        return spy(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cells, "run_trials", interrupted)
        compare(topics, "chi2", 10, folds=3, text=SPACED, run=CACHED)
    resumed = compare(topics, "chi2", 10, folds=3, text=SPACED, run=CACHED)
    assert (resumed.reused, resumed.cells, len(selections)) == (4, 9, 9)
    afresh = compare(topics, "chi2", 10, folds=3, text=SPACED, run=HERE)
    assert afresh.reused == 0
    assert without_seconds(resumed) == without_seconds(afresh)


def test_no_stale_cell_is_reused(topics, monkeypatch):
    def reused(text=SPACED, folds=2, **settings):
        shared = TrainSettings(**settings)
        return compare(topics, "rfe", 10, folds=folds, settings=shared, text=text, run=CACHED).reused

    assert (reused(), reused()) == (0, 6)
    assert reused(selector_params={"keep": 0.5}) == 4  # the baselines
    assert reused(seed=1) == reused(folds=3) == reused(smoothing=1.0) == reused(min_df=3) == 0
    assert reused(text=replace(SPACED, stopwords=tuple(WORDS[:9]))) == 0
    with (topics / "甲" / "0.txt").open("a", encoding="utf-8") as file:
        file.write(" " + WORDS[50])
    assert reused() == 0
    (topics / "甲" / "1.txt").rename(topics / "乙" / "moved.txt")
    assert (reused(), reused()) == (0, 6)
    monkeypatch.setattr(cells, "CODE", "another release")
    assert reused() == 0


def test_a_warning_from_the_cells_is_given_once_and_again_on_reuse(topics):
    for _ in range(2):
        with pytest.warns(TextfsWarning, match="igisca: The search ran out of time") as caught:
            compare(topics, "igisca", 10, folds=2, settings=TrainSettings(max_time=1e-9), text=SPACED, run=CACHED)
        assert len(caught) == 1


def test_processes_and_a_cluster_give_the_same_rows_and_keep_their_cells(topics, tmp_path, monkeypatch):
    from distributed import LocalCluster

    def run(where):
        settings = TrainSettings(selector_params={"iterations": 2})
        return compare(topics, "igisca", 10, ["nb", "svm"], folds=2, settings=settings, text=SPACED, run=where)

    expected = without_seconds(run(HERE))
    assert without_seconds(run(RunSettings(jobs=2))) == expected
    assert run(CACHED).reused == 8
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path / "not the cluster's"))
        assert without_seconds(run(RunSettings(scheduler=cluster.scheduler_address))) == expected
    assert run(CACHED).reused == 8
