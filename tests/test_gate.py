"""The gate that keeps a worse model from replacing a better one."""

import json
import random

import pytest

import textfs
from textfs.errors import WorseModelError
from textfs.model.rules import Rule

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

QUICK = {"selector": "ig-balanced", "terms": 300, "jobs": 1}


@pytest.fixture(scope="module")
def shuffled(sample_texts, tmp_path_factory):
    """The training documents, under labels that say nothing."""
    (texts, labels), path = sample_texts["train"], tmp_path_factory.mktemp("gate") / "shuffled.jsonl"
    pairs = zip(texts, random.Random(0).sample(labels, len(labels)), strict=True)
    path.write_text("\n".join(json.dumps({"text": text, "label": label}) for text, label in pairs), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def good(sample, shuffled):
    return textfs.train(sample / "train", output=shuffled.with_name("good"), **QUICK)


@pytest.fixture
def live(good, tmp_path):
    good.save(tmp_path / "m.textfs")
    return tmp_path / "m.textfs"


def test_diff_fails_only_if_asked_and_the_new_model_is_worse(cli, good, shuffled, sample, tmp_path):
    bad = textfs.train(shuffled, output=tmp_path / "bad", **QUICK).path
    strict = tmp_path / "strict"
    good.with_policy(threshold=1).save(strict)

    def gate(old, new, *flags):
        return cli("diff", old, new, sample / "test", "--jobs", 1, *flags)

    assert gate(good.path, bad).status == gate(bad, good.path, "--fail-if-worse").status == 0
    failed = gate(good.path, bad, "--fail-if-worse", "--json")
    assert (failed.status, "worse beyond chance" in failed.err) == (1, True)
    assert json.loads(failed.out)["scores"]["broken"] > 30
    assert gate(good.path, strict, "--fail-if-worse", "--json").json()["policy"]["added"] == ["--threshold 1.0"]


def test_a_few_more_mistakes_pass_but_a_lost_class_does_not(good, sample, sample_texts):
    texts, labels = sample_texts["test"]
    others = [(text, label) for text, label in zip(texts, labels, strict=True) if label != "历史"]
    fewer = textfs.train(sample / "train", classes=sorted({label for _, label in others}), **QUICK)
    with pytest.raises(WorseModelError, match="model has lost 历史"):
        textfs.diff(good, fewer, others, fail_if_worse=True, jobs=1)

    mute = good.with_rules([Rule("的", "历史", "never"), Rule("。", "历史", "never")])
    two = [(text, label) for text, label in zip(texts, labels, strict=True) if label == "历史"][:2]
    assert textfs.diff(good, mute, others + two, fail_if_worse=True, jobs=1).to_dict()["scores"]["broken"] == 2
    with pytest.raises(WorseModelError, match="has lost 历史"):
        textfs.diff(good, mute, texts, labels, fail_if_worse=True, jobs=1)


def test_a_gate_with_nothing_to_judge_by_does_not_pass(cli, good, sample, tmp_path):
    (tmp_path / "pile.txt").write_text("球队赢得比赛\n股票上涨\n", encoding="utf-8")
    command = "diff", good.path, good.path, "--fail-if-worse"
    assert "labelled documents" in cli(*command).error(2)
    assert "new to both" in cli(*command, sample / "train").error()
    assert cli(*command, tmp_path / "pile.txt").error()


def test_a_worse_model_is_saved_beside_the_one_in_use(cli, live, shuffled, sample):
    before, command = live.read_bytes(), ("train", shuffled, "--like", live, "-o", live, "--test", sample / "test")
    refused, beside = cli(*command, "--jobs", 1), live.with_name("m.rejected.textfs")
    assert (refused.status, live.read_bytes()) == (1, before)
    assert f"Saved {beside}" in refused.out
    assert all(word in refused.err.splitlines()[-1] for word in ("worse", "--force", str(beside)))
    assert cli(*command, "--jobs", 1, "--force").status == 0
    assert (live.read_bytes(), live.with_name("m.previous.textfs").read_bytes()) == (beside.read_bytes(), before)


def test_every_replaced_model_is_kept(live, sample):
    for name, options in ("m.previous.textfs", {"test": sample / "test"}), ("m.previous-2.textfs", {"seed": 1}):
        before = live.read_bytes()
        model = textfs.train(sample / "train", like=live, output=live, strip="urls", jobs=1, **options)
        assert live.with_name(name).read_bytes() == before != live.read_bytes()
        assert model.to_dict()["previous"] == str(live.with_name(name))
        assert name in str(model)


def test_a_holdout_judges_only_by_documents_that_the_old_model_lacks(live, sample):
    with pytest.warns(textfs.TextfsWarning, match="unchecked"):
        textfs.train(sample / "train", like=live, output=live, holdout=0.1, jobs=1)
    with pytest.raises(WorseModelError, match="worse beyond chance"):
        textfs.train([sample / "train", sample / "test"], like=live, output=live, holdout=0.4, terms=3, jobs=1)


def test_a_test_part_does_not_let_a_model_through_that_knows_less(live, sample):
    before = live.read_bytes()
    with pytest.raises(WorseModelError, match="only 0 of the 180") as refusal:
        textfs.train(sample / "test", like=live, output=live, holdout=0.1, jobs=1)
    assert (live.read_bytes(), refusal.value.result.path.exists()) == (before, True)
