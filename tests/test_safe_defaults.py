"""By default no work is lost, no score is flattered, and nothing private leaves in a model."""

import csv
import json
import random
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from opencc import OpenCC

import textfs
from textfs.errors import CorpusError, SettingsError

QUICK = {"selector": "ig-balanced", "terms": 300, "jobs": 1}
FLAGS = "--selector", "ig-balanced", "--terms", 300
FROZEN = Path(__file__).parent / "model" / "frozen"


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.mark.parametrize(
    ("part", "flags", "loss"),
    [("train", ["--classes", "体育,财经"], "lacks classes"), ("test", [], "only 0 of the 180")],
)
def test_a_model_is_not_written_over_by_one_that_knows_less(cli, sample, tmp_path, part, flags, loss):
    path = textfs.train(sample / "train", output=tmp_path / "prod.textfs", **QUICK).path
    before, command = path.read_bytes(), ["train", sample / part, *flags, "--like", path, "-o"]
    message = cli(*command, path).error()
    assert loss in message
    assert "--force" in message
    assert cli(*command, tmp_path / "other.textfs").status == 0
    assert path.read_bytes() == before
    assert cli(*command, path, "--force").status == 0
    assert path.read_bytes() != before


def test_a_model_is_written_over_by_one_that_knows_as_much(cli, sample, tmp_path):
    path = textfs.train(sample / "train", output=tmp_path / "prod.textfs", **QUICK).path
    assert cli("train", sample / "train", sample / "test", "--like", path, "-o", path, "--strip", "urls").status == 0
    assert textfs.load(path).describe()["documents"] == 240
    assert "--force" in cli("train", sample / "train", "-o", path, "--force").error(2)


def test_repeated_lists_add_up(cli, sample, tmp_path):
    flags = ["--strip", "urls", "--strip", "boilerplate"]
    for number, (ruled, dropped, kept) in enumerate([("起火", "比赛", "的"), ("演习", "银行", "了")]):
        flags += ["--rules", write_table(tmp_path / f"r{number}.csv", ["term", "label"], [[ruled, "体育"]])]
        flags += ["--drop-terms", write_table(tmp_path / f"d{number}.csv", ["term"], [[dropped]])]
        flags += ["--keep-terms", write_table(tmp_path / f"k{number}.csv", ["term"], [[kept]])]
    assert cli("train", sample / "train", "-o", tmp_path / "m", *FLAGS, *flags).status == 0
    facts = cli("info", tmp_path / "m", "--json").json()
    assert [rule["term"] for rule in facts["user_rules"]] == ["起火", "演习"]
    assert (set(facts["banned"]), set(facts["kept"])) == ({"比赛", "银行"}, {"的", "了"})
    assert set(textfs.load(tmp_path / "m").text.strip) == {"urls", "boilerplate"}


@pytest.mark.parametrize(
    "flags", ["--seed 1 --seed 2", "--classifier nb --classifier svm", "--param wave=0 --param wave=1", "-o b"]
)
def test_any_other_repeat_is_refused(cli, sample, tmp_path, flags):
    assert re.search("twice|2 times", cli("train", sample, "-o", tmp_path / "a", *flags.split()).error(2))


def noise(seed, documents=400):
    """No label has anything to do with its text."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("bcdfghjklmnpqrstvwxz", k=6)) for _ in range(2500)]
    return [" ".join(rng.choices(words, k=30)) for _ in range(documents)], rng.choices("ab", k=documents)


def exported(cli, tmp_path, name, **options):
    model = textfs.train(*noise(0), output=tmp_path / "first", features="words", **QUICK, **options)
    assert cli("vocab", model.path, "-o", tmp_path / name).status == 0
    return tmp_path / name


@pytest.mark.parametrize("name", ["terms.csv", "terms.txt"])
def test_nothing_rests_on_the_documents_that_chose_the_terms(cli, tmp_path, name):
    options = {"vocabulary": exported(cli, tmp_path, name), "features": "words", "jobs": 1}
    with pytest.raises(CorpusError, match="helped to choose"):
        textfs.train(*noise(0), holdout=0.25, **options)
    texts, labels = noise(0)
    with pytest.raises(CorpusError, match="helped to choose"):
        textfs.evaluate(textfs.train(texts[:300], labels[:300], **options), texts[300:], labels[300:])
    model, fresh = textfs.train(texts, labels, **options), noise(0, 900)[0][500:]
    assert model.predict_proba(fresh).max(axis=1).mean() < 0.6
    with pytest.warns(textfs.TextfsWarning, match="never given"):
        assert set(textfs.classify(model, fresh, precision=0.7).labels) == {None}


def test_the_round_of_exporting_editing_and_training_again_is_scored(cli, tmp_path):
    path = exported(cli, tmp_path, "terms.csv", holdout=0.25)
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    path.write_text("\n".join(lines[:5] + lines[25:]), encoding="utf-8")
    model = textfs.train(*noise(0), vocabulary=path, features="words", holdout=0.25, jobs=1)
    assert len(model.terms) == 280
    assert model.test.accuracy < 0.62


def messages(seed, documents=2000):
    """A third of all messages say `quiet`, whatever their class."""
    rng, texts = random.Random(seed), []
    labels = rng.choices(["bill", "chat", "urgent"], [40, 40, 20], k=documents)
    for label in labels:
        words = [f"{label if rng.random() < 0.4 else rng.choice(labels)}{rng.randrange(30)}x" for _ in range(8)]
        texts.append(" ".join(words + ["quiet"] * (rng.random() < 1 / 3)))
    return texts, labels


def ruled(*rules):
    return textfs.train(*messages(0), selector="none", features="words", classifier="nb", rules=list(rules))


def test_recall_allows_for_a_never_rule_or_is_refused():
    model = ruled(("quiet", "urgent", "never"))
    with pytest.raises(SettingsError, match="rules keep it from too many"):
        model.classify(["urgent1x"], recall={"urgent": 0.95})
    scores = textfs.evaluate(model, *messages(1, 4000), recall={"urgent": 0.6}).to_dict()
    assert scores["classes"]["urgent"]["recall"] > 0.56


def test_precision_allows_for_hints():
    model = ruled(*[(f"chat{number}x", "urgent", "hint") for number in range(0, 200, 29)], ("rare", "urgent", "hint"))
    model = textfs.train(*messages(0), like=model)
    answers = textfs.evaluate(model, *messages(1, 4000), precision=0.9).to_dict()["answers"]
    assert min(each["precision"] for each in answers["classes"].values()) > 0.87


def test_precision_is_refused_where_an_always_rule_breaks_it():
    with pytest.raises(SettingsError, match="always rules for urgent"):
        ruled(("quiet", "urgent", "always")).classify(["urgent1x"], precision=0.9)


FOREIGN = ["你好", "the quick brown fox jumps over the lazy dog", "麻辣烫很好吃，外卖小哥送得也快，就是米饭有点硬"]


def test_foreign_and_tiny_texts_are_not_confident(sample, sample_texts):
    model = textfs.train(sample / "train", **QUICK)
    assert all(each.label is None or each.score < 0.8 for each in model.classify(FOREIGN))
    assert np.median([each.score for each in model.classify(sample_texts["test"][0])]) > 0.9


def test_a_foreign_text_gets_no_set_of_labels(sample_texts):
    texts, labels = sample_texts["train"]
    model = textfs.train(texts, [[each, "其他"] if each == "历史" else [each] for each in labels], **QUICK)
    assert not any(model.predict(FOREIGN))
    assert np.mean(list(map(bool, model.predict(sample_texts["test"][0])))) > 0.9


PRAISE = ["满意", "安静", "干净", "方便", "喜欢", "舒服", "热情", "新鲜"]


@pytest.fixture(scope="module")
def reviews():
    """The last words of praise are never negated in training."""
    rng, blame = random.Random(0), ["糟糕", "失望", "吵闹", *(f"不{word}" for word in PRAISE[:4]), "不太满意", "不太行"]
    rows = [
        ("，".join(rng.choice(["房间", "服务", "早餐", "位置"]) + rng.choice(words) for _ in range(3)), label)
        for _ in range(150)
        for label, words in (("好", PRAISE), ("差", blame))
    ]
    return textfs.train(rows, jobs=1)


@pytest.mark.parametrize("negation", ["不", "不太", "不.", "不是很"])
def test_negated_praise_is_no_praise(reviews, negation):
    assert set(reviews.predict(PRAISE)) == {"好"}
    assert "好" not in reviews.predict([f"房间{negation}{word}" for word in PRAISE])


def test_a_review_model_has_a_report(reviews, tmp_path):
    textfs.evaluate(reviews, ["不满意", "很安静"], ["差", "好"], report=tmp_path / "new.html")
    old = textfs.load(FROZEN / "3" / "reviews.textfs")
    textfs.evaluate(old, ["不满意", "很安静"], ["差", "好"], report=tmp_path / "old.html")
    assert all("差" in (tmp_path / name).read_text(encoding="utf-8") for name in ("new.html", "old.html"))


@pytest.mark.parametrize("script", ["s2t", "s2tw", "s2hk"])
def test_traditional_script_gets_the_same_answers(sample, sample_texts, script):
    model, texts = textfs.train(sample / "train", **QUICK), sample_texts["test"][0]
    converted = list(map(OpenCC(script).convert, texts))
    assert model.predict_proba(converted) == pytest.approx(model.predict_proba(texts), abs=0.02)
    plain = textfs.train(sample / "train", simplify=False, **QUICK)
    assert plain.classify(["銀行"])[0].matched < model.classify(["銀行"])[0].matched


def test_spans_and_rules_work_in_either_script(sample):
    model = textfs.train(sample / "train", rules=[("發票", "财经", "always"), ("演习", "历史", "always")], **QUICK)
    assert model.predict(["球队的发票", "球隊的發票", "球队的演习", "球隊的演習"]) == ["财经", "财经", "历史", "历史"]
    text = "這場比賽，球隊贏了"
    words = model.classify([text], explain=True)[0].words
    assert "比賽" in [text[word.start : word.end] for word in words]


SECRETS = ["11010519491231002x", "6222020200112233", "13812345678", "lisi1988ab", "zhangsan@example.org", "zhangsan"]


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("textfs.json").decode()


@pytest.fixture
def tickets(sample_texts, write_corpus):
    """Each secret is in many tickets of one class, so that it would make a fine term."""
    classes = {}
    for number, (text, label) in enumerate(zip(*sample_texts["train"], strict=True)):
        extra = f"身份证{SECRETS[0].upper()}，卡号{SECRETS[1]}，电话{SECRETS[2]}，账号{SECRETS[3]}，邮箱{SECRETS[4]}"
        extra += "，日志在/home/zhangsan/app.log，用的是iPhone15和5G" if number % 2 else ""
        classes.setdefault(label, []).append(text + (extra if label == "科技" else ""))
    classes["医疗"][0] += "我叫欧阳翠花，住在蜻蜓路。"
    return write_corpus(classes)


@pytest.mark.parametrize("options", [{}, {"classifier": "knn"}, {"features": "words", "min_df": 2}])
def test_no_model_holds_an_identifier_or_a_path(tickets, tmp_path, options):
    model = textfs.train(tickets, output=tmp_path / "m", selector="none", jobs=1, **options)
    stored = contents(model.path)
    assert [each for each in [*SECRETS, "翠花", "蜻蜓", str(tmp_path)] if each in stored] == []
    assert {"iphone15", "5g"} <= set(model.terms)


def test_no_export_holds_an_identifier_or_a_path(tickets, tmp_path):
    textfs.export(textfs.train(tickets, selector="none", jobs=1), tmp_path / "out")
    written = (tmp_path / "out" / "model.json").read_text(encoding="utf-8")
    assert [each for each in [*SECRETS, "翠花", "蜻蜓", str(tmp_path)] if each in written] == []
    assert "iphone15" in json.loads(written)["terms"]


def test_a_long_code_can_be_asked_for(tickets):
    model = textfs.train(tickets, keep_terms=["lisi1988ab"], **QUICK)
    assert model.classify(["lisi1988ab"])[0].label == "科技"
