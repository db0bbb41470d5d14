import shlex
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import textfs
from textfs.progress import Observer, observing
from textfs.selection import RFE
from textfs.settings import TrainSettings
from textfs.training import tuning as tuning_module
from textfs.training.tuning import Trial, preferred


def tuned(texts, labels, time=None, selector_params=None, **fixed):
    options = {"features": "both", "segmenter": "whitespace", "param": selector_params, "max_time": time} | fixed
    return textfs.train(texts, labels, auto=True, jobs=1, **options).tuning


def noise(rng, words):
    return " ".join(f"w{number}" for number in rng.integers(900, size=words))


@pytest.fixture(scope="module")
def easy():
    rng = np.random.default_rng(0)
    labels = ["a", "b"] * 40
    return [f"{noise(rng, 10)} " + f"{label}x {label}y {label}z " * 5 for label in labels], labels


def test_where_nothing_beats_the_default_auto_trains_the_plain_model(easy, tmp_path):
    model = textfs.train(*easy, auto=True, output=tmp_path / "auto", jobs=1)
    textfs.train(*easy, output=tmp_path / "plain")
    assert len(model.tuning.trials) > 5
    assert (tmp_path / "auto").read_bytes() == (tmp_path / "plain").read_bytes()


def trial(classifier, right, macro_f1=None):
    return Trial(TrainSettings(classifier=classifier), right.mean(), macro_f1 or right.mean(), 5, right)


ROWS = np.arange(1000)


@pytest.mark.parametrize("mended, winner", [(25, "weighted-nb"), (150, "svm")])
def test_the_default_stays_unless_it_is_clearly_beaten(mended, winner):
    trials = [trial("weighted-nb", ROWS < 800), trial("svm", (ROWS >= 15) & (800 + mended > ROWS))]
    assert preferred(trials, "weighted-nb", len(ROWS)).classifier == winner


@pytest.mark.parametrize("macro_f1, winner", [(0.78, "nb-svm"), (0.5, "weighted-nb")])
def test_another_classifier_may_not_lose_more_macro_f1_than_it_gains_in_accuracy(macro_f1, winner):
    trials = [trial("weighted-nb", ROWS < 700, 0.8), trial("nb-svm", ROWS < 950, macro_f1)]
    assert preferred(trials, "weighted-nb", len(ROWS)).classifier == winner


def unrepeated_words(documents):
    labels = ["球", "股"] * (documents // 2)
    return [chr(0x3400 + row) + label + chr(0x5000 + row) for row, label in enumerate(labels)], labels


def test_auto_keeps_to_readable_terms_unless_grams_are_asked_for(sample):
    options = {"auto": True, "terms": 50, "selector": "chi2", "classifier": "nb"}
    for features, has_grams in ((None, False), ("both", True)):
        model = textfs.train(sample / "test", features=features, **options)
        assert any(term.startswith("CHAR:") for term in model.terms) == has_grams
        assert {trial["features"] for trial in model.to_dict()["auto"]["trials"]} == {features or "readable"}


@pytest.fixture
def clock(monkeypatch):
    """A clock that only the folds of the trials move, by `fold` seconds each."""
    clock = SimpleNamespace(now=0, fold=0, splits=[], monotonic=lambda: clock.now)
    cross_validate = tuning_module.cross_validate

    def timed(dataset, fits, workers):
        for fit, outcomes in zip(fits, cross_validate(dataset, fits, workers), strict=True):
            clock.now += clock.fold
            clock.splits.append(dataset.splits[fit.split])
            yield outcomes

    monkeypatch.setattr(tuning_module, "cross_validate", timed)
    monkeypatch.setattr("textfs.runtime.deadline.time", clock)
    return clock


def test_the_budget_decides_the_plan_and_the_clock_does_not(clock):
    def plan(time, fold):
        clock.fold = fold
        tuning = tuned(*unrepeated_words(500), time=time, terms=5, selector="chi2")
        assert not tuning.stopped_early
        return [trial.choice.classifier for trial in tuning.trials], tuning.folds, tuning.left_out

    short, long = plan(1, 0), plan(100, 0)
    assert (plan(1, 0.03), plan(100, 0.5)) == (short, long)
    assert short[0][:2] == ["weighted-nb"] * 2
    assert short[1] == 2 and short[2] > 0 and long[1:] == (10, 0)


def test_a_slow_machine_is_stopped_in_time_and_that_is_recorded(clock):
    clock.fold = 10
    tuning = tuned(*unrepeated_words(60), time=140, terms=5, selector="chi2")
    assert tuning.stopped_early and len(tuning.trials) == 2
    assert clock.now <= 140


def test_a_request_to_stop_keeps_the_trials_so_far(clock, easy):
    class Impatient(Observer):
        stop_requested = property(lambda _: len(clock.splits) > 11)

    with observing(Impatient()):
        tuning = tuned(*easy, terms=5, selector="chi2")
    assert tuning.stopped_early and len(tuning.trials) == 2


def test_a_budget_too_small_for_two_folds_trains_on_a_sample(clock):
    assert tuned(*unrepeated_words(2000), time=0.2, terms=5, selector="chi2").trials
    assert all(len(split.train) < 1000 and len(split.test) == 400 for split in clock.splits)


def test_a_selection_is_made_once_for_each_fold(easy, monkeypatch):
    fits, fit = [], RFE.fit
    monkeypatch.setattr(RFE, "fit", lambda *given: fits.append(1) or fit(*given))
    tuning = tuned(*easy, features="words", terms=20, selector="rfe")
    assert len(tuning.trials) > 4
    assert len(fits) == tuning.folds + 1  # and once for the model


@pytest.mark.parametrize("heavy_counts, parameters", [(0, {"keep": 0.5}), (10**9, {})])
def test_only_on_a_heavy_corpus_rfe_halves_the_terms(easy, monkeypatch, heavy_counts, parameters):
    monkeypatch.setattr("textfs.training.folds.HEAVY_COUNTS", heavy_counts)
    choices = [trial.choice for trial in tuned(*easy, features="words", terms=20, classifier="nb").trials]
    found = {choice.selector: choice.selector_params for choice in choices}
    assert found == {"igisca": {}, "rfe": parameters, "ig-balanced": {}, "fsa-dfi": {}}


def test_auto_gives_the_same_model_at_any_number_of_jobs(sample, tmp_path):
    for jobs in (1, 2):
        model = textfs.train(
            sample / "test", auto=True, terms=100, selector="rfe", jobs=jobs, output=tmp_path / str(jobs)
        )
        assert not model.tuning.stopped_early
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize(
    "fixed",
    [
        {"terms": 7, "selector": "chi2"},
        {"terms": 7, "classifier": "nb", "nb_alpha": 0.5},
        {"selector": "none", "classifier": "knn", "min_df": 2},
        {"pool": 30, "classifier": "nb", "selector_params": {"iterations": 1}},
    ],
)
def test_what_the_user_fixed_holds_in_every_trial(easy, fixed):
    tuning = tuned(*easy, features="words", **fixed)
    assert len(tuning.trials) > 1
    for settings in [tuning.choice, *(trial.choice for trial in tuning.trials)]:
        assert {name: getattr(settings, name) for name in fixed} == fixed


def test_with_no_time_it_still_chooses(easy):
    tuning = tuned(*easy, time=1e-9, terms=5)
    assert tuning.stopped_early
    assert not tuning.trials
    assert (tuning.choice.terms, tuning.choice.classifier) == (5, "weighted-nb")


def test_two_documents_are_enough():
    with pytest.warns(textfs.TextfsWarning):
        classifier = textfs.TextClassifier(auto=True).fit(["猫 鱼", "狗 肉"], ["a", "b"])
    assert list(classifier.predict(["猫", "肉"])) == ["a", "b"]


def test_the_printed_command_trains_the_same_model(cli, sample, tmp_path):
    model = tmp_path / "my model.textfs"
    options = ["--classes", "体育,财经,医疗", "--holdout", "0.2", "--seed", "3", "--stopwords", "cn", "--jobs", "1"]
    options += ["--classifier", "nb", "--terms", "200"]
    result = cli("train", sample / "train", "-o", model, "--auto", "--json", *options).json()
    chosen = model.read_bytes()
    model.unlink()
    words = shlex.split(result["auto"]["command"], posix=sys.platform != "win32")
    assert "--auto" not in words
    assert cli(*(word.strip('"') for word in words[1:])).status == 0
    assert model.read_bytes() == chosen


def test_the_printed_command_keeps_a_cost_that_only_steers_the_selector(easy, monkeypatch):
    choice = TrainSettings(selector="rfe", terms=5, classifier="nb", svm_c=10.0)
    monkeypatch.setattr(
        "textfs.training.final_fit.tune", lambda *_, **__: tuning_module.Tuning(choice, [], False, 0, 0)
    )
    assert "--svm-c 10.0" in textfs.train(*easy, auto=True).command


@pytest.mark.parametrize(
    "options",
    [{"auto": True}, {"ensemble": 2}, {"ensemble": 2, "sample_weights": True, "selector": "rfe", "auto": True}],
)
def test_whatever_the_clock_cuts_short_is_recorded(easy, options):
    model = textfs.TextClassifier(max_time=1e-9, terms=5, **options).fit(*easy).model_
    assert model.describe()["stopped_early"]
