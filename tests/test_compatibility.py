"""The lower-level functions of docs/python.md, and what models of earlier formats need."""

import random
from dataclasses import replace

import numpy as np
import pytest

import textfs
from textfs.corpus import open_corpus
from textfs.experiments.audit import advise, audit_corpus
from textfs.experiments.comparison import compare
from textfs.experiments.stability_runs import measure_stability
from textfs.progress import Observer, observing
from textfs.report.comparison import comparison_report
from textfs.settings import ReadSettings, RunSettings, TextSettings, TrainSettings
from textfs.text.cleaning import cleaned
from textfs.text.normalization import fingerprint, normalize, word_points

HERE = RunSettings(jobs=1, cache=False)


def test_the_experiments_take_their_settings_objects(sample, tmp_path):
    stages = []

    class Listener(Observer):
        def begin(self, name, total, stoppable):
            stages.append(name)

    shared = {"settings": TrainSettings(seed=1), "text": TextSettings(), "read": ReadSettings(), "run": HERE}
    with observing(Listener()):
        comparison = compare(sample, ["chi2"], [50], ["nb"], **shared)
    comparison_report(comparison, tmp_path / "page.html")
    assert [row["selector"] for row in comparison.rows] == ["none", "ig", "chi2"]
    assert "Running cells" in stages
    assert measure_stability(sample, "ig", 50, runs=2, **shared).rows[1]["nogueira"] == 1
    found = audit_corpus(open_corpus(sample / "test"), open_corpus(sample / "test"), TextSettings(), HERE)
    assert "overlap" in [advice.topic for advice in advise(found)]


def test_a_model_that_fingerprinted_whole_texts_still_knows_them():
    rng = random.Random(0)
    texts = [f"ID {number}\n" + "".join(rng.choices("球队银行比赛利率", k=30)) for number in range(20)]
    model = textfs.train(texts, ["a", "b"] * 10, drop_lines="^ID", selector="none")
    wholes = [fingerprint(word_points(normalize(text))) for text in texts]
    earlier = replace(model, fingerprints=np.array(wholes, np.uint64))
    assert not len(textfs.evaluate(earlier, texts, ["a", "b"] * 10).unseen)


def test_a_model_of_format_2_still_counts_hidden_html():
    page = "<p>球队</p><div hidden>医院</div>"
    found = [cleaned(page, TextSettings(strip=("html",), legacy=legacy)).split() for legacy in (("hidden_html",), ())]
    assert found == [["球队", "医院"], ["球队"]]


def test_a_model_of_format_2_still_counts_ruby_notes_and_frames():
    page = "<p>球队 <ruby>赛 <rt>sai</rt></ruby> <iframe>医院</iframe></p>"
    found = [cleaned(page, TextSettings(strip=("html",), legacy=legacy)).split() for legacy in (("hidden_html",), ())]
    assert found == [["球队", "赛", "sai", "医院"], ["球队", "赛"]]


def test_a_grid_search_may_cross_options_that_have_no_effect(sample_texts):
    with pytest.warns(textfs.TextfsWarning, match="--svm-c has no effect"):
        fitted = textfs.TextClassifier(selector="ig", terms=50, classifier="nb", svm_c=2).fit(*sample_texts["test"])
    assert fitted.score(*sample_texts["test"]) > 0.8
