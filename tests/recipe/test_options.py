"""No option is silently ignored, a default that is spelled out changes nothing, and a printed command is true."""

import csv
import shlex
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textfs
from textfs.errors import SettingsError

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

OPTIONS = [
    "--selector ig", "--selector rfe", "--selector none", "--terms 25", "--pool 120", "--param iterations=1",
    "--param svm_c=9", "--ensemble 2", "--voting accuracy", "--sample-weights", "--min-df 3", "--classifier nb",
    "--classifier knn", "--classifier svm", "--smoothing 9", "--nb-alpha 0.5", "--neighbors 2", "--svm-c 9",
    "--features words", "--features chars", "--stopwords none", "--textbook", "--max-time 1e-9",
]  # fmt: skip
DEFAULTS = "--selector igisca --classifier weighted-nb --features readable --stopwords auto --segmenter fast --seed 0"
DEFAULTS += " --smoothing 2 --neighbors 10 --svm-c 1 --voting rank --param iterations=8 --param fitness=ridge"


@pytest.fixture(scope="module")
def corpus(sample_texts, tmp_path_factory):
    with (path := tmp_path_factory.mktemp("options") / "corpus.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *list(zip(*sample_texts["train"], strict=True))[:90:3]])
    return path


@pytest.fixture(scope="module")
def trained(cli, corpus):
    """Flags to what the model does and the command that `info` prints; or to the error."""

    @cache
    def train(*flags):
        path = corpus.with_name("model")
        finished = cli("train", corpus, "-o", path, "--jobs", 1, *shlex.split(" ".join(flags)))
        if finished.status:
            return finished.error(2), None
        return behaviour(textfs.load(path)), cli("info", path, "--json").json()["command"]

    return train


def behaviour(model):
    parts = (model.term_scores, *vars(model.scorer).values(), *vars(model.calibration).values())
    return (*model.terms, *(np.asarray(part).tobytes() for part in parts))


@settings(max_examples=16)
@given(st.lists(st.sampled_from(OPTIONS), min_size=2, max_size=2, unique_by=lambda option: option.split()[0]))
def test_a_pair_of_options_is_refused_or_both_have_their_effect(trained, pair):
    # With a size, since the choice of one would take most of the time.
    base = [] if {"--terms 25", "--selector none"} & set(pair) else ["--terms 60"]
    both, command = trained(*base, *pair)
    if command is None:
        assert any(option.split()[0] in both or "sample weights" in both for option in pair)
        return
    is_implied = {"--features words", "--classifier nb"} & set(pair) and {"--textbook", "--nb-alpha 0.5"} & set(pair)
    for one in pair if not is_implied else ():
        assert both != trained(*base, one)[0]
    assert trained(command.removeprefix("textfs train CORPUS --output MODEL"))[0] == both


def test_spelled_out_defaults_and_the_chosen_size_change_nothing(trained, corpus):
    plain, command = trained()
    assert trained(DEFAULTS) == (plain, command)
    assert trained(f"--terms {len(textfs.train(corpus).terms)}")[0] == plain


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbors": 3}, "--classifier knn"),
        ({"vote_balance": 0.5}, "--classifier knn"),
        ({"classifier": "knn", "svm_c": 3}, "--svm-c has no effect"),
        ({"classifier": "knn", "smoothing": 3}, "--classifier weighted-nb"),
        ({"param": {"nb_alpha": 1}}, "--param nb_alpha"),
        ({"auto": True, "classifier": "nb", "neighbors": 3}, "--neighbors"),
        ({"textbook": True, "classifier": "svm"}, "--textbook"),
        ({"features": "chars", "stopwords": "cn"}, "--stopwords"),
    ],
)
def test_the_refusal_names_the_option(corpus, options, message):
    with pytest.raises(SettingsError, match=message):
        textfs.train(corpus, **options)


def test_compare_refuses_only_what_no_row_reads(corpus):
    with pytest.raises(SettingsError, match="--neighbors"):
        textfs.compare(corpus, selectors="ig", classifiers="nb", neighbors=3)
    assert textfs.compare(corpus, selectors="ig", classifiers="nb,knn", neighbors=3, folds=2, jobs=1).rows


def test_a_parameter_always_has_a_search_to_steer(corpus):
    assert "refine" in [each["stage"] for each in textfs.train(corpus, param={"wave": 0}).training["stages"]]
    with pytest.warns(textfs.TextfsWarning, match="nothing to choose"):
        textfs.train(corpus, param={"wave": 0}, terms=10**6)


def test_a_vocabulary_stays_one_under_like(corpus):
    old = textfs.train(corpus, vocabulary=["比赛", "球队", "农民"])
    assert set(textfs.train(corpus, like=old, keep_terms=["小麦"]).terms) == {*old.terms, "小麦"}
    assert set(textfs.train(corpus, like=old, auto=True, classifier="nb", jobs=1).terms) == set(old.terms)
    with pytest.raises(SettingsError, match="nothing to select"):
        textfs.train(corpus, like=old, selector="ig")


@pytest.mark.parametrize("earlier", [{}, {"min_df": 4, "pool": 99}])
def test_like_with_auto_prints_a_command_for_the_same_model(cli, corpus, tmp_path, earlier):
    old = textfs.train(corpus, terms=40, output=tmp_path / "old", **earlier).path
    new = textfs.train(corpus, like=old, auto=True, classifier="nb", terms=30, jobs=1, output=tmp_path / "new")
    assert cli(*shlex.split(new.command.replace("\\", "/"))[1:]).status == 0
    assert behaviour(textfs.load(new.path)) == behaviour(new)


def test_the_short_help_fits_a_screen_and_the_long_one_has_the_rest(cli):
    short, long = cli("train", "--help").out, cli("train", "--help-all").out
    assert len(short.splitlines()) <= 24
    assert "--help-all" in short
    assert "--min-df" in long
    assert "--min-df" not in short
