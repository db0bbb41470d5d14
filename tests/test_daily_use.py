"""Holding answers back, listing errors, training again and comparing models."""

import csv
import json
import math
import random
import shlex
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.stats import binomtest, norm

import textfs
from textfs.errors import ModelError
from textfs.experiments.significance import mcnemar
from textfs.model.familiarity import STEPS_PER_NAT, UNKNOWN
from textfs.model.promises import TrackRecord
from textfs.text.analyzer import analyzer_for
from textfs.text.segmentation import general_frequencies
from textfs.text.terms import is_word

QUICK = {"selector": "ig-balanced", "terms": 300, "jobs": 1}
FIRST_RELEASE = Path(__file__).parent / "model" / "frozen" / "1" / "nb.textfs"
FOREIGN = [f"比赛{word}麻辣烫奶茶炸鸡排骨饭外卖小哥" for word in "一二三四五六七八九十百千万亿甲乙丙丁戊己庚辛"]


@pytest.fixture(scope="module")
def model_file(sample, tmp_path_factory):
    return textfs.train(sample / "train", output=tmp_path_factory.mktemp("daily") / "m.textfs", **QUICK).path


def test_familiarity_equals_a_plain_version(model_file, sample_texts):
    model, (texts, labels) = textfs.load(model_file), sample_texts["train"]

    def words(*texts):
        terms = (term for text in texts for term in analyzer_for(model.text).terms(text).elements())
        return Counter(filter(is_word, terms))

    overall = words(*texts)
    for text in sample_texts["test"][0][::10]:
        (answer,) = model.classify([text])
        own = words(*(each for each, label in zip(texts, labels, strict=True) if label == answer.label))
        shares = [(0.5 * own[t] / own.total() + 0.3 * overall[t] / overall.total(), t) for t in words(text).elements()]
        nats = sum(math.log(share / general_frequencies([t])[0] + 0.2) - UNKNOWN for share, t in shares)
        padded, longest, prior = model.familiarity.lengths
        mean = (STEPS_PER_NAT * nats + prior) / (len(shares) + padded) * min(1, longest / len(shares))
        assert answer.familiarity == pytest.approx(np.mean(model.familiarity.usual < mean), abs=0.08)


def test_foreign_text_is_turned_away_and_a_drifted_batch_is_reported(cli, model_file, sample, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(FOREIGN), encoding="utf-8")
    finished = cli(
        "classify", model_file, tmp_path / "in.txt", "--lines", "--min-familiarity", 0.05, "--format", "jsonl"
    )
    assert {(row["label"], row["reason"]) for row in finished.rows()} == {(None, "unfamiliar")}
    assert "drifted" in finished.err
    assert "奶茶" in finished.err
    usual = cli("classify", model_file, sample / "test", "--min-familiarity", 0.05, "--format", "jsonl")
    assert np.mean([row["label"] is not None for row in usual.rows()]) > 0.85
    assert "drifted" not in usual.err


def test_a_threshold_is_where_the_wilson_bound_last_reaches_the_precision():
    rng = np.random.default_rng(0)
    confidence = np.sort(rng.random(300, dtype=np.float32))[::-1] ** 0.3
    right = rng.random(300) < confidence
    level = 2 * norm.cdf(1.28) - 1
    bounds = [binomtest(int(right[:n].sum()), n).proportion_ci(level, "wilson").low for n in range(1, 301)]
    found = TrackRecord(np.zeros(300, int), confidence, right, np.zeros(300, int), confidence).thresholds(0.85, 2)
    assert found == pytest.approx([confidence[np.flatnonzero(np.array(bounds) >= 0.85)[-1]], np.inf])


def noisy(seed, documents=600):
    """The classes b and c cannot be told apart."""
    rng = random.Random(seed)
    labels = rng.choices("abc", k=documents)
    return [
        f"{'球队' if each == 'a' else '银行'} w{rng.randrange(40)}x w{rng.randrange(40)}y" for each in labels
    ], labels


def test_a_class_that_cannot_be_precise_is_named_and_never_given():
    model = textfs.train(*noisy(0), selector="none")
    with pytest.warns(textfs.TextfsWarning, match="never given: b, c"):
        assert set(textfs.classify(model, noisy(1)[0], precision=0.95).labels) == {"a", None}
    with pytest.warns(textfs.TextfsWarning):
        scores = textfs.evaluate(model, *noisy(1), precision=0.95)
    answers = scores.to_dict()["answers"]
    assert (answers["precision"], answers["classes"]["b"]["answers"]) == (1, 0)
    assert 0.25 < answers["answered"] < 0.4
    assert "never" in str(scores)
    assert "No term" not in str(scores)


@pytest.mark.parametrize("option", [{"precision": 0.9}, {"min_familiarity": 0.05}])
def test_a_first_release_model_must_be_retrained_for_these_alone(option, sample):
    with pytest.raises(ModelError, match="retrained"):
        textfs.classify(FIRST_RELEASE, ["比赛"], **option)
    assert textfs.classify(FIRST_RELEASE, ["比赛"])[0].familiarity is None
    again = textfs.train(sample / "train", like=FIRST_RELEASE)
    assert (again.text.features, again.describe()["classifier"]) == ("words", "nb")
    assert textfs.diff(FIRST_RELEASE, again, sample / "test").to_dict()["scores"]["documents"] == 60


def test_errors_are_listed_most_confident_first(cli, tmp_path):
    model = textfs.train(*noisy(0), selector="none", holdout=0.3, errors=tmp_path / "e.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "e.xlsx").active
    header, *rows = sheet.values
    assert header == ("id", "text", "label", "predicted", "score", "terms", "words")
    assert len(rows) == np.count_nonzero(model.test.truth != model.test.predicted)
    assert [row[4] for row in rows] == sorted((row[4] for row in rows), reverse=True)
    assert all(row[1] == noisy(0)[0][int(row[0])] and row[2] != row[3] and row[5] for row in rows[:9])
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", f"A1:G{len(rows) + 1}")


def test_a_mislabelled_document_is_in_the_errors_the_suspects_and_the_report(model_file, sample_texts, tmp_path):
    texts, labels = sample_texts["train"]
    corpus = [f"=<b>{texts[0]}", *texts[1:]], [labels[-1], *labels[1:]]
    textfs.evaluate(model_file, corpus, errors=tmp_path / "e.csv", report=tmp_path / "r.html")
    textfs.audit(corpus, errors=tmp_path / "s.csv")
    for name in ("e.csv", "s.csv"):
        row = next(csv.DictReader((tmp_path / name).read_text(encoding="utf-8-sig").splitlines()))
        assert (row["text"][:9], row["label"], row["predicted"]) == (f"'=<b>{texts[0][:4]}", labels[-1], labels[0])
    assert f"=&lt;b&gt;{texts[0][:4]}" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "flags",
    [
        "--param iterations=2 --seed 3 --strip urls",
        "--selector rfe --terms 50 --param keep=0.5 --classifier svm --svm-c 3 --features words --stopwords cn",
        "--selector none --classifier knn --classes 体育,财经 --stopwords none",
    ],
)
def test_like_and_the_command_in_info_give_the_same_model(cli, sample, tmp_path, flags):
    old, new = tmp_path / "old", tmp_path / "new"
    assert cli("train", sample / "test", "-o", old, *flags.split()).status == 0
    words = shlex.split(cli("info", old, "--json").json()["command"])[1:]
    for command in (["train", "CORPUS", "-o", "MODEL", "--like", old], words):
        assert cli(*({"CORPUS": sample / "test", "MODEL": new}.get(word, word) for word in command)).status == 0
        assert new.read_bytes() == old.read_bytes()


def test_like_keeps_the_lists_and_flags_override_it(sample):
    old = textfs.train(sample / "test", drop_terms=["比赛"], keep_terms=["的"], stopwords="cn", param={"iterations": 1})
    new = textfs.train([sample / "train", sample / "test"], like=old, terms=30, classifier="svm")
    assert (new.text, len(new.terms), new.describe()["classifier"]) == (old.text, 30, "svm")
    assert new.describe()["settings"]["selector_params"] == {"iterations": 1}
    assert textfs.train(sample / "test", like=old, selector="chi2", stopwords="none").text.stopwords == ()
    listed = textfs.train(sample / "test", like=old, vocabulary=["银行", "球队"])
    assert set(textfs.train(sample / "train", like=listed).terms) == {"银行", "球队"}


def test_diff(cli, model_file, sample, tmp_path):
    old = textfs.train(sample / "train", classes="体育,财经,医疗", output=tmp_path / "old", **QUICK)
    facts = cli("diff", old.path, model_file, sample / "test", sample / "train", "--json").json()
    assert facts["classes"] == {"added": ["农业", "历史", "科技"], "removed": []}
    assert set(facts["terms"]["removed"]) == set(old.terms) - set(textfs.load(model_file).terms)
    scores = facts["scores"]
    assert (scores["documents"], scores["classes"]["农业"]["old_f1"]) == (60, 0)
    assert scores["old"]["accuracy"] <= 0.5 < scores["new"]["accuracy"]
    assert "more than chance" in cli("diff", old.path, model_file, sample / "test").out
    assert "may be chance" in cli("diff", model_file, model_file, sample / "test").out
    assert "new to both" in cli("diff", model_file, model_file, sample / "train").error()
    assert cli("diff", old.path, model_file, "--json").json()["scores"] is None


def test_diff_lists_what_changed_with_labels_and_without(cli, sample, sample_texts, tmp_path):
    old = textfs.train(sample / "train", classes="体育,财经,医疗", output=tmp_path / "old", **QUICK)
    new = textfs.train(sample / "train", output=tmp_path / "new", **QUICK)
    texts, labels = sample_texts["test"]
    answers = list(zip(old.predict(texts), new.predict(texts), labels, strict=True))
    changed = {"documents": 60, "changed": sum(was != now for was, now, _ in answers) / 60}

    finished = cli("diff", old.path, new.path, sample / "test", "--json", "--errors", listed := tmp_path / "e.json")
    facts, rows = finished.json(), json.loads(listed.read_text(encoding="utf-8"))
    assert (facts["answers"], finished.err.count("Read 60 documents")) == (changed, 1)
    assert [row["change"] for row in rows] == ["broken"] * facts["scores"]["broken"] + ["mended"] * sum(
        was != now == label for was, now, label in answers
    )
    assert all(row["label"] == row["new" if row["change"] == "mended" else "old"] for row in rows)
    before, after = ({row["term"]: row for row in each.records(weights=True)} for each in (old, new))
    moves = [
        abs(after[term][f"weight:{label}"] - before[term][f"weight:{label}"])
        for term in before.keys() & after.keys()
        for label in old.labels
    ]
    assert abs(facts["moved"][0]["new"] - facts["moved"][0]["old"]) == pytest.approx(max(moves), abs=1e-4)

    lines = "\n".join(text.replace("\n", "。") for text in texts)
    (tmp_path / "pile.txt").write_text(lines, encoding="utf-8")
    (tmp_path / "pile.tsv").write_text(f"text\n{lines}", encoding="utf-8")
    for unlabelled in (texts, tmp_path / "pile.txt", tmp_path / "pile.tsv"):
        difference = textfs.diff(old, new, unlabelled, jobs=1)
        assert (difference.to_dict()["answers"], difference.to_dict()["scores"]) == (changed, None)
        assert len(difference.errors()) == round(60 * changed["changed"])
    assert "give some" in cli("diff", old.path, new.path, "--errors", listed).error(2)


def test_like_warns_of_what_would_be_lost(sample):
    old = textfs.train(sample / "train", classes="体育,财经", vocabulary=["比赛", "银行"], jobs=1)
    with pytest.warns(textfs.TextfsWarning) as heard:
        textfs.train(sample / "test", like=old, classes="体育,医疗", jobs=1)
    for warning in ("lacks classes of the --like model: 财经", "only 0 of the 60", "most documents of 医疗"):
        assert any(warning in str(each.message) for each in heard)
    with warnings.catch_warnings(action="error"):
        textfs.train(sample / "train", like=old, jobs=1)


def test_mcnemar_on_a_worked_example():
    right = np.array([True] * 5 + [False] + [True] * 20)
    assert mcnemar(right, np.array([False] * 5 + [True] * 21)) == pytest.approx(2 * (1 + 6) / 64)
