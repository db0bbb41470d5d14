import inspect
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textfs
from textfs.errors import CorpusError, SettingsError, TextfsWarning
from textfs.flags import flags_of
from textfs.settings import Layout, TextSettings
from textfs.text.wordlists import text_settings

QUICK = {"selector": "ig", "terms": 200, "jobs": 1}
FUNCTIONS = ("train", "classify", "evaluate", "audit", "compare", "stability")


@pytest.fixture(scope="module")
def model(sample):
    return textfs.train(sample, **QUICK)


def test_every_kind_of_corpus_gives_the_model_of_the_command(cli, sample, sample_texts, tmp_path):
    assert cli("train", sample / "train", "-o", tmp_path / "expected", "--selector", "ig", "--terms", 200).status == 0
    texts, labels = sample_texts["train"]
    columns = {"编号": range(len(texts)), "类别": labels, "正文": texts}
    frame = pd.DataFrame(columns)
    for corpus in (
        [sample / "train"],
        [str(sample)],
        [texts, labels],
        [(texts, labels)],
        [list(zip(texts, labels, strict=True))],
        [iter(texts), np.array(labels)],
        [columns],
        [frame],
        [frame.to_dict("records")],
        [frame[["正文"]], frame[["类别"]]],
        [frame["正文"], frame["类别"].astype("category")],
        [pl.DataFrame(columns)],
    ):
        replace(textfs.train(*corpus, **QUICK), layout=Layout()).save(tmp_path / "model")
        assert (tmp_path / "model").read_bytes() == (tmp_path / "expected").read_bytes()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_keywords_are_the_flags_which_the_help_groups(cli, name):
    help = cli(name, "--help-all" if name == "train" else "--help").out
    assert {"Results:", "Reading:", "Running:"} <= set(help.splitlines())
    for option in flags_of(name):
        assert f"--{option.replace('_', '-')}" in help
        assert option in inspect.signature(getattr(textfs, name)).parameters


def test_python_has_the_defaults_of_the_command():
    assert TextSettings() == text_settings(stopwords="hit")  # only training can apply "auto"
    assert "的" in TextSettings().stopwords


def test_an_unknown_keyword_is_named(sample):
    with pytest.raises(SettingsError, match="no option 'term'"):
        textfs.train(sample, term=5)


def test_results_print_and_turn_into_frames(sample, model):
    experiment = {"selectors": ["chi2"], "terms": "50", "jobs": 1}
    for result, column, shown in (
        (model, "term", "baseline"),
        (textfs.classify(model, ["<b>比赛"]), "label", "&lt;b&gt;比赛"),
        (textfs.evaluate(model, sample / "test"), "recall", "macro-F1"),
        (textfs.audit(["比赛", "比赛"], ["a", "b"]), "action", "more than one label"),
        (textfs.compare(sample, **experiment), "accuracy", "chi2"),
        (textfs.stability(sample, runs=2, **experiment), "nogueira", "Nogueira"),
    ):
        assert shown in result._repr_html_()
        assert "<table>" in result._repr_html_()
        assert "\n" in repr(result)
        assert len(result.to_frame()[column]) == len(result.to_frame("polars")[column]) > 0


def test_a_frame_is_answered_row_by_row_and_keeps_its_index(model):
    frame = pd.DataFrame({"text": ["球队比赛", None, "银行的股票"], "n": [1, 2, 3]}, index=[7, 8, 9])
    expected = ["体育", None, "财经"]
    for texts in (
        frame,
        frame[["text"]],
        frame["text"],
        frame[["text"]].to_numpy(),
        pl.Series(["球队比赛", None, "银行的股票"]),
    ):
        assert model.predict(texts) == textfs.classify(model, texts).labels == expected
    answered = textfs.classify(model, frame).to_frame()
    assert answered.loc[9, ["n", "label"]].tolist() == [3, "财经"]


@pytest.mark.parametrize("kind", ["Int64", "float", "object"])
def test_a_missing_label_is_no_class_and_whole_numbers_stay_whole(kind):
    frame = pd.DataFrame({"text": ["球队", "银行", "天气"], "label": pd.Series([10, 20, None], dtype=kind)})
    with pytest.warns(TextfsWarning) as heard:
        assert textfs.train(frame).labels == ["10", "20"]
        classifier = textfs.TextClassifier().fit(frame[["text"]], frame["label"])
    assert any("no label" in str(warning.message) for warning in heard)
    assert classifier.model_.labels == ["10", "20"]
    assert classifier.predict(frame[["text"]][:2]).tolist() == [10, 20]


def test_texts_without_labels_are_refused():
    with pytest.raises(CorpusError, match="no labels"):
        textfs.train(["球队", "银行"])


def random_text(rng, words=30):
    return " ".join(rng.choices([chr(0x4E00 + number) + "词" for number in range(900)], k=words))


@pytest.mark.parametrize(("line", "options"), [("ID x{}y", {"drop_lines": "^ID"}), ("ID {}", {})])
def test_texts_that_are_equal_after_cleaning_stay_on_one_side(line, options):
    rng = random.Random(0)
    pairs = [(random_text(rng), rng.choice("abc")) for _ in range(60)]
    corpus = [(f"{line.format(number)}\n{text}", label) for number, (text, label) in enumerate(pairs * 4)]
    model = textfs.train(
        corpus, holdout=0.2, selector="none", classifier="knn", neighbors=1, segmenter="whitespace", **options
    )
    learned = {int(document) % 60 for document in model.scorer.ids}
    assert len(model.test.truth) == 4 * (60 - len(learned)) > 0
    folds = textfs.compare(corpus, selectors="ig", segmenter="whitespace", keep_duplicates=True, jobs=1, **options)
    assert max(row["accuracy"] for row in folds.rows) < 0.6


def test_near_copies_are_scored_apart():
    rng = random.Random(0)
    train = [(random_text(rng, 100), rng.choice("abc")) for _ in range(40)]
    test = (
        [(text + " 又", label) for text, label in train[:10]] + [(random_text(rng), "a") for _ in range(20)] + train[:1]
    )
    model = textfs.train(train, test=test, selector="none", segmenter="whitespace")
    scores = model.test.to_dict()
    assert [scores["documents"], scores["unseen"]["documents"], scores["without_near_copies"]["documents"]] == [
        31,
        30,
        20,
    ]
    assert scores["without_near_copies"]["accuracy"] < scores["unseen"]["accuracy"]
    assert "without near copies" in repr(model)
    assert textfs.evaluate(model, test, train=train).to_dict() == scores
    assert textfs.compare(train, test=test, selectors="ig").rows[0]["without_near_copies_documents"] == 20


@pytest.mark.parametrize("classifier", ["nb", "svm"])
def test_the_advice_names_no_flag_that_was_given(sample, classifier):
    advice = repr(textfs.train(sample, selector="ig", terms=3, classifier=classifier))
    assert "clearly trails" in advice
    assert ("--classifier svm" in advice) == (classifier != "svm")


def test_an_audit_reports_a_test_part_with_other_labels(write_corpus):
    train = write_corpus({"甲": ["足球比赛"], "乙": ["股票上涨"]})
    test = write_corpus({"丙": ["足球联赛"], "丁": ["股票下跌"]}, "test")
    assert "丙" in str(textfs.audit(train, test=test).to_dict())


def test_kept_terms_stay_within_a_named_selectors_size(sample):
    everything = textfs.train(sample / "train", selector="none", classifier="nb").terms
    model = textfs.train(sample / "train", selector="ig", classifier="nb", keep_terms=everything[-3:])
    assert len(model.terms) == 1000 and set(everything[-3:]) <= set(model.terms)


def test_scikit_learn_is_not_loaded_before_the_reading_starts(sample):
    code = (
        "import sys, textfs; from textfs.progress import Observer, observing\n"
        "class First(Observer): begin = lambda _, name, *__: sys.exit('%s: %s' % (name, 'sklearn' in sys.modules))\n"
        "with observing(First()): textfs.train(sys.argv[1])"
    )
    ended = subprocess.run([sys.executable, "-c", code, sample / "train"], capture_output=True, text=True)
    assert ended.stderr.strip() == "Reading documents: False"
