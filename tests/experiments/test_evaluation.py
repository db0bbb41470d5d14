import pytest

import textfs


def test_every_figure_of_a_worked_example(cli, model_files, write_corpus):
    corpus = write_corpus({"体育": ["比赛", "球队", "银行", "zzqx"], "财经": ["股票"], "天文": ["选手"]})
    finished = cli("evaluate", model_files["nb"], corpus, "--json")
    scores = finished.json()
    assert "lacks these labels" in finished.err
    assert (scores["documents"], scores["accuracy"], scores["unanswered"]) == (6, 0.5, 1)
    assert scores["unknown_labels"] == ["天文"]
    assert scores["classes"]["体育"] == pytest.approx({"precision": 2 / 3, "recall": 0.5, "f1": 4 / 7, "support": 4})
    assert scores["macro_f1"] == pytest.approx((4 / 7 + 2 / 3 + 0) / 3)
    cells = {(true, said): n for true, row in scores["confusion"].items() for said, n in row.items() if n}
    assert cells == {("体育", "体育"): 2, ("体育", "财经"): 1, ("财经", "财经"): 1, ("天文", "体育"): 1}
    assert scores["coverage"][0] == pytest.approx({"threshold": 0, "answered": 5 / 6, "accuracy": 3 / 5})


def test_scoring_the_training_corpus_says_that_nothing_is_unseen(cli, model_files, sample):
    command = ["evaluate", model_files["nb"], sample / "train"]
    assert cli(*command, "--json").json()["unseen"] == {"documents": 0, "accuracy": None, "macro_f1": None}
    assert "also in training" in cli(*command).out


@pytest.mark.parametrize("name", ["nb", "knn", "svm"])
def test_evaluating_agrees_with_classifying(model_files, sample, sample_texts, name):
    model, (texts, labels) = textfs.load(model_files[name]), sample_texts["test"]
    for row in textfs.evaluate(model, sample / "test", jobs=1).to_dict()["coverage"]:
        answers = model.classify(texts, threshold=row["threshold"])
        right = [answer.label == label for answer, label in zip(answers, labels, strict=True) if answer.label]
        assert row["answered"] == len(right) / len(texts)
        assert row["accuracy"] == (sum(right) / len(right) if right else None)
