"""The default runs the pipeline that it names, and a model says what ran."""

import random
from pathlib import Path

import numpy as np
import pytest

import textfs
from textfs.text.analyzer import analyzer_for

FROZEN = Path(__file__).parents[1] / "model" / "frozen"


def steps(model):
    return [(each["stage"], each["method"]) for each in model.describe()["stages"]]


@pytest.mark.parametrize("kind", ["one label", "sets", "taught"])
def test_the_default_preselects_and_searches(sample_texts, kind):
    (texts, labels), options = sample_texts["train"], {"terms": 80, "jobs": 1}
    options |= {"unlabelled": sample_texts["test"][0]} if kind == "taught" else {}
    labels = [[label, labels[row - 40]] for row, label in enumerate(labels)] if kind == "sets" else labels
    model = textfs.train(texts, labels, **options)
    classifier = {"one label": "weighted-nb", "sets": "svm", "taught": "nb+ridge"}[kind]
    assert steps(model)[1:] == [("preselect", "ig+ig-balanced"), ("refine", "igisca"), ("classify", classifier)]
    count, pool, kept, used = (each["terms"] for each in model.training["stages"])
    assert count > pool > kept == used == len(model.terms) == 80
    assert model.training["convergence"][-1] < model.training["convergence"][0]


def test_train_and_info_end_with_the_stages_and_give_each_size(cli, sample, tmp_path):
    printed = cli("train", sample / "train", "-o", tmp_path / "m", "--holdout", 0.2).out.splitlines()
    facts = cli("info", tmp_path / "m", "--json").json()
    assert printed[-1] == cli("info", tmp_path / "m").out.splitlines()[-1]
    assert printed[-1].startswith(f"{facts['candidates']:,} terms, ")
    assert printed[-1].endswith("then naive Bayes with an SVM.")
    assert {facts["terms"], 300} <= {each["terms"] for each in facts["sizes"]}
    assert all(f"{100 * each['accuracy']:.1f}% with {each['terms']:,}" in printed[-2] for each in facts["sizes"])


@pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")
def test_a_stage_that_did_not_run_is_not_named(sample):
    model = textfs.train(["球队赢得比赛", "股票价格上涨"], ["体育", "财经"])
    assert steps(model) == [("count", "readable"), ("classify", "weighted-nb")]
    assert model.describe()["selector"] == "none"
    assert "every candidate kept" in str(model)
    quick = {"terms": 20, "classifier": "nb"}
    assert steps(textfs.train(sample / "test", selector="chi2", **quick))[1:-1] == [("preselect", "chi2")]
    assert steps(textfs.train(sample / "test", selector="rfe", **quick))[1:-1] == [("refine", "rfe")]
    assert "starts from" in str(textfs.train(sample / "test", terms=20, param={"iterations": 0}))


@pytest.mark.parametrize("name", ["1/nb.textfs", "2/default.textfs", "2/sets.textfs"])
def test_a_released_model_gets_no_invented_record(cli, name):
    assert cli("info", FROZEN / name, "--json").json()["stages"] is None
    assert "did not record" in cli("info", FROZEN / name).out


@pytest.mark.parametrize("classifier", [None, "knn"])
def test_the_textbook_pipeline(sample, classifier):
    model = textfs.train(sample / "test", textbook=True, classifier=classifier, terms=50)
    assert [method for _, method in steps(model)] == ["words", "ig", "igisca-paper", classifier or "nb"]
    assert model.text.stopwords == textfs.settings.named_stopwords("hit")
    assert not classifier or model.scorer.balance == 0


def queries(seed):
    """Model-written: only the question word tells what is asked."""
    rng, things = random.Random(seed), ["电脑", "手机", "冰箱", "空调", "汽车", "相机", "耳机", "手表", "电视", "沙发"]
    forms = {"方法": "{}的{}怎么", "地点": "{}的{}哪里", "数量": "{}的{}多少"}
    labels = rng.choices(list(forms), k=150)
    return [forms[label].format(*rng.sample(things, 2)) for label in labels], labels


def test_auto_spares_the_stopwords_that_tell_the_classes_apart(cli, tmp_path):
    auto, whole = (textfs.train(*queries(0), stopwords=name, output=tmp_path / name) for name in ("auto", "hit"))
    assert textfs.evaluate(auto, *queries(1)).accuracy == 1
    assert {"怎么", "哪里", "多少"} <= set(cli("info", auto.path, "--json").json()["spared_stopwords"])
    assert "怎么" in cli("info", auto.path).out.split("tell classes apart")[1]
    assert "的" in auto.text.stopwords
    assert not {"怎么", "哪里", "多少"} & set(whole.terms)
    (own := tmp_path / "own.txt").write_text("怎么", encoding="utf-8")
    assert "怎么" not in textfs.train(*queries(0), stopwords=["auto", own]).terms


def test_dropping_stopwords_from_the_counts_equals_counting_without_them(sample_texts):
    texts, labels = sample_texts["train"]
    model = textfs.train(texts, labels, selector="none", min_df=1, classifier="nb")
    assert set(model.terms) == {term for text in texts for term in analyzer_for(model.text).terms(text)}


def reposts(seed, titles, copies):
    rng = random.Random(seed)
    suffixes = ["", "转载", "组图来源新华社", "最新消息第二版"][:copies]
    originals = ["".join(chr(0x4E00 + rng.randrange(600)) for _ in range(rng.randint(12, 24))) for _ in range(titles)]
    labels = rng.choices("abcd", k=titles)
    return [text + suffix for text in originals for suffix in suffixes], np.repeat(labels, copies).tolist()


def test_reposted_titles_do_not_make_shuffled_labels_look_learnable():
    model = textfs.train(*reposts(0, 200, 4), holdout=0.25, terms=3000)
    assert model.describe()["near_copies"] == 3 * model.training["documents"] // 4
    assert model.record.right.mean() < 0.4
    assert model.test.to_dict()["without_near_copies"]["accuracy"] < 0.45
    with pytest.warns(textfs.TextfsWarning, match="never given"):
        assert set(textfs.classify(model, reposts(1, 100, 1)[0], precision=0.9).labels) == {None}


def test_a_short_repost_in_the_test_part_is_a_near_copy():
    texts, labels = reposts(0, 60, 4)
    scores = textfs.train(texts[1::4], labels[1::4], test=(texts[2::4], labels[2::4]), selector="none").test
    assert (len(scores.unseen), len(scores.far)) == (60, 0)


def test_texts_from_one_template_can_still_be_held_out():
    texts = [f"您好请问我的{kind}订单编号是{number}" for kind in ("手机充值", "宽带安装") for number in range(40)]
    texts = [text + chr(0x4E00 + row) for row, text in enumerate(texts)]
    assert len(textfs.train(texts, ["a"] * 40 + ["b"] * 40, holdout=0.2, selector="none").test.truth) > 12
