import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

import textfs
from textfs.corpus import Document
from textfs.parallel import Workers
from textfs.settings import RunSettings, TextSettings, TrainSettings
from textfs.text.counting import count_documents
from textfs.training.tuning import tune


def tuned(texts, labels, time=None, **fixed):
    documents = [Document(str(row), text, label) for row, (text, label) in enumerate(zip(texts, labels, strict=True))]
    with Workers(RunSettings(jobs=1, cache=False)) as workers:
        text = TextSettings(features=fixed.get("features", "both"), segmenter="whitespace")
        corpus, _ = count_documents(documents, text, workers)
        settings = TrainSettings(**{name: fixed[name] for name in fixed.keys() - {"features"}}, max_time=time)
        return tune(corpus, settings, fixed, workers)


def noise(rng, words):
    return " ".join(f"w{number}" for number in rng.integers(900, size=words))


@pytest.fixture(scope="module")
def easy():
    rng = np.random.default_rng(0)
    labels = ["a", "b"] * 40
    return [f"{noise(rng, 10)} " + f"{label}x {label}y {label}z " * 5 for label in labels], labels


def test_of_equal_scores_the_smaller_vocabulary_wins(easy):
    tuning = tuned(*easy, features="words")
    assert tuning.trials[0].choice.settings.selector == "none"
    assert tuning.trials[0].accuracy == 1
    assert tuning.choice.settings.terms == 100


def test_characters_are_chosen_where_no_word_recurs():
    labels = ["球", "股"] * 30
    texts = [chr(0x4E00 + row) + label + chr(0x5000 + row) for row, label in enumerate(labels)]
    assert tuned(texts, labels).choice.features != "words"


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
    for features, settings in [tuning.choice, *(trial.choice for trial in tuning.trials)]:
        assert features == "words"
        assert {name: getattr(settings, name) for name in fixed} == fixed


def test_with_no_time_it_still_chooses(easy):
    tuning = tuned(*easy, time=1e-9, terms=5)
    assert tuning.stopped_early
    assert not tuning.trials
    assert (tuning.choice.settings.terms, tuning.choice.settings.classifier) == (5, "svm")


def test_two_documents_are_enough():
    with pytest.warns(textfs.TextfsWarning):
        classifier = textfs.TextClassifier(auto=True).fit(["猫 鱼", "狗 肉"], ["a", "b"])
    assert list(classifier.predict(["猫", "肉"])) == ["a", "b"]


def test_the_printed_command_trains_the_same_model(sample, tmp_path):
    def textfs_command(*words):
        return subprocess.run([sys.executable, "-m", "textfs", *words], capture_output=True, check=True).stdout

    model = tmp_path / "my model.textfs"
    options = ["--classes", "体育,财经,医疗", "--holdout", "0.2", "--seed", "3", "--stopwords", "cn", "--jobs", "1"]
    options += ["--classifier", "nb", "--terms", "200"]
    result = json.loads(textfs_command("train", sample / "train", "-o", model, "--auto", "--json", *options))
    chosen = model.read_bytes()
    model.unlink()
    words = shlex.split(result["auto"]["command"], posix=sys.platform != "win32")
    assert "--auto" not in words
    textfs_command(*(word.strip('"') for word in words[1:]))
    assert model.read_bytes() == chosen
