import pytest

from textfs import TextClassifier, evaluate, load
from textfs.corpus import open_corpus
from textfs.experiments.evaluation import evaluate_counts, truncation_curve
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings
from textfs.text.counts import count_corpus

HERE = RunSettings(jobs=1)


def curve_and_scores(model, path):
    with Workers(HERE) as workers:
        corpus, _ = count_corpus(open_corpus(path), model.text, workers)
    evaluation = evaluate_counts(model, corpus)
    return truncation_curve(model, corpus, evaluation), evaluation.to_dict()["unseen"]


@pytest.mark.parametrize("classifier", ["nb", "knn", "svm"])
def test_the_curve_ends_at_the_models_own_score(model_files, sample, classifier):
    curve, scores = curve_and_scores(load(model_files[classifier]), sample / "test")
    assert [point["terms"] for point in curve] == [10, 30, 100, 300, 1000]
    assert (curve[-1]["accuracy"], curve[-1]["macro_f1"]) == (scores["accuracy"], scores["macro_f1"])
    assert curve[0]["accuracy"] < curve[-1]["accuracy"] - 0.2


def test_truncated_knn_is_knn_trained_on_the_best_terms(sample, sample_texts):
    large, small = (
        TextClassifier(selector="ig", terms=terms, classifier="knn", jobs=1).fit(*sample_texts["train"]).model_
        for terms in (400, 100)
    )
    (point,) = (point for point in curve_and_scores(large, sample / "test")[0] if point["terms"] == 100)
    assert point["macro_f1"] == evaluate(small, sample / "test", jobs=1).to_dict()["unseen"]["macro_f1"]
