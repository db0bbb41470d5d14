"""What the first release's docs and `__all__` lists offered, called as they offered it."""

import random
from dataclasses import replace
from importlib import import_module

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
from textfs.text.normalization import fingerprint
from textfs.text.normalization import normalize
from textfs.text.normalization import word_points

OFFERED = {
    "textfs": "Model Prediction TextClassifier TextfsError TextfsWarning evaluate load vectorize",
    "textfs.corpus": "Corpus Decoded Document Skipped decode find_split open_corpus read_inputs read_lines",
    "textfs.experiments.audit": "Advice Audit Part advise audit_corpus",
    "textfs.selection": "FSADFI IGISCA IGSCA RFE RFS SELECTORS SRFS AllTerms BalancedInformationGain ChiSquare "
    "DocumentFrequency Ensemble FuzzyLeastLearningMachine GreedyInformation "
    "InformationGain LeastLearningMachine MarginWeighted MutualInformation PaperFSADFI "
    "PaperIGISCA PaperSRFS Selection Selector WeightedSelector chi_square "
    "document_frequency information_gain jaccard kuncheva make_selector margin_weights "
    "mutual_information nogueira spearman",
    "textfs.selection.stability": "selection_frequency nogueira jaccard kuncheva spearman",
    "textfs.progress": "Observer observing",
    "textfs.settings": "ReadSettings RunSettings TextSettings TrainSettings",
    "textfs.experiments.comparison": "compare",
    "textfs.experiments.stability_runs": "measure_stability",
    "textfs.report.comparison": "comparison_report",
    "textfs.report.stability": "stability_report",
    "textfs.report.evaluation": "evaluation_report",
}
HERE = RunSettings(jobs=1, cache=False)


@pytest.mark.parametrize("module", OFFERED)
def test_every_name_is_at_its_path(module):
    assert [name for name in OFFERED[module].split() if not hasattr(import_module(module), name)] == []


def test_evaluate_takes_its_settings_objects(model_files, sample):
    model, read = textfs.load(model_files["nb"]), ReadSettings(classes=("体育",))
    by_place = textfs.evaluate(model, sample / "test", read, HERE).to_dict()
    assert by_place == textfs.evaluate(model=model, path=sample / "test", read=read, run=HERE).to_dict()
    assert by_place["documents"] == 10


def test_the_experiments_take_their_settings_objects(sample, tmp_path):
    heard, stages = [], []

    class Listener(Observer):
        def begin(self, name, total, stoppable):
            stages.append(name)

    shared = {"settings": TrainSettings(seed=1), "text": TextSettings(), "read": ReadSettings(), "run": HERE}
    with observing(Listener()):
        comparison = compare(sample, ["chi2"], [50], ["nb"], on_read=lambda path, _: heard.append(path), **shared)
    comparison_report(comparison, tmp_path / "page.html")
    assert [row["selector"] for row in comparison.rows] == ["none", "ig", "chi2"]
    assert heard == [sample / "train", sample / "test"]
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
    found = [cleaned(page, TextSettings(strip=("html",), rules=rules)).split() for rules in (2, 3)]
    assert found == [["球队", "医院"], ["球队"]]


def test_a_model_of_format_2_still_counts_ruby_notes_and_frames():
    page = "<p>球队 <ruby>赛 <rt>sai</rt></ruby> <iframe>医院</iframe></p>"
    found = [cleaned(page, TextSettings(strip=("html",), rules=rules)).split() for rules in (2, 3)]
    assert found == [["球队", "赛", "sai", "医院"], ["球队", "赛"]]


def test_options_that_the_second_release_took_together_still_train(sample_texts):
    for options in ({"selector": "ig", "max_time": 60}, {"features": "chars", "stopwords": "hit", "selector": "df"}):
        assert len(textfs.train(*sample_texts["test"], terms=50, **options).terms) == 50
    with pytest.warns(textfs.TextfsWarning, match="--svm-c has no effect"):
        fitted = textfs.TextClassifier(selector="ig", terms=50, classifier="nb", svm_c=2).fit(*sample_texts["test"])
    assert fitted.score(*sample_texts["test"]) > 0.8
