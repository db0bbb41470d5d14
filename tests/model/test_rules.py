"""The user's rules, from the file to every way of classifying. The messages are model-written."""

import itertools

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textfs
from textfs.errors import SettingsError
from textfs.model.rules import Rule

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

TOPICS = {"物流": "快递 包裹 配送 驿站", "退款": "退货 发票 账单 扣费", "安全": "漏电 烫伤 爆炸 冒烟"}
ONE = [("，".join(some), label) for label in TOPICS for some in itertools.permutations(TOPICS[label].split(), 3)]
SETS = [(text, [label]) for text, label in ONE]
SETS += [(f"{a}，{b}", [x, y]) for (a, x), (b, y) in itertools.combinations(ONE[::6], 2) if x != y]
RULES = [("起火", "安全", "always"), ("Refund", "退款", "always"), ("演习", "安全", "never"), ("自提", "物流", "never")]
QUICK = {"selector": "none", "jobs": 1}


@pytest.fixture(scope="module")
def one():
    return textfs.train(ONE, rules=RULES, **QUICK)


@pytest.fixture(scope="module")
def sets():
    return textfs.train(SETS, rules=RULES, **QUICK)


@pytest.mark.parametrize(
    ("text", "label", "rule"),
    [
        ("快递包裹一起火了", "安全", "起火"),
        ("起火", "安全", "起火"),
        ("快递要ＲＥＦＵＮＤ吗", "退款", "refund"),
        ("快递 nonrefundable", "物流", None),
        ("起火 refund 发票", "退款", "refund"),
        ("起火 refund 漏电", "安全", "起火"),
        ("演习起火，快递", "物流", "演习"),
        ("演习，快递", "物流", None),
        ("演习", None, None),
    ],
)
def test_rules_decide_one_label(one, text, label, rule):
    assert [(each.label, each.rule) for each in one.classify([text])] == [(label, rule)]


def test_an_always_answer_is_sure_explained_and_never_held_back(one):
    (answer,) = one.classify(["快递起火"], threshold=1, precision=0.999, min_familiarity=1, explain=True, top=2)
    assert (answer.label, answer.score, answer.top[1].score) == ("安全", 1, 0)
    assert answer.words == (("起火", 2, 4, 1),)


def test_rules_that_leave_no_label_give_none(one):
    ruled = one.with_rules([Rule(term, label, "never") for term, label in zip("甲乙丙", TOPICS, strict=True)])
    (answer,) = ruled.classify(["快递甲乙丙"])
    assert (answer.label, answer.reason, answer.rule) == (None, "ruled-out", "甲")


TEXTS = st.lists(st.sampled_from(["快递", "发票", "漏电", "起火", "refund", "演习", "自提", "天气"]), max_size=5).map(
    "，".join
)


def labels_of(kind, text):
    return {label for term, label, rule in RULES if rule == kind and term.lower() in text}


@given(TEXTS)
def test_probability_is_shared_among_the_labels_that_are_left(one, text):
    left = (labels_of("always", text) - labels_of("never", text)) or set(TOPICS) - labels_of("never", text)
    expected = one.with_rules([]).predict_proba([text])[0] * [label in left for label in one.labels]
    assert one.predict_proba([text])[0] == pytest.approx(expected / expected.sum())


@given(TEXTS)
def test_in_a_set_a_rule_adds_or_removes_its_label_only(sets, text):
    plain = sets.with_rules([])
    expected = (set(plain.predict([text])[0]) | labels_of("always", text)) - labels_of("never", text)
    assert set(sets.predict([text])[0]) == expected
    is_free = [label not in labels_of("always", text) | labels_of("never", text) for label in sets.labels]
    assert (sets.predict_proba([text]) == plain.predict_proba([text]))[0, is_free].all()


def test_rules_change_nothing_that_is_learned(one):
    ruled = textfs.train(ONE, rules=[("递，包", "安全", "never"), ("快递", "退款", "never")], **QUICK)
    assert ruled.terms == one.terms
    assert np.array_equal(ruled.scorer.weights, one.scorer.weights)


@pytest.mark.parametrize(("pairs", "classifier"), [(ONE, None), (ONE, "knn"), (SETS, None)])
def test_a_hint_is_evidence_until_the_labels_say_otherwise(pairs, classifier):
    options = {"rules": [("起火", "安全")], "classifier": classifier, **QUICK}
    hinted = textfs.train(pairs, **options)
    (answer,) = hinted.classify(["今天起火了"], explain=True)
    assert (answer.label, answer.rule) == ("安全", None)
    assert "".join(word.word for word in answer.words) == "起火"
    against = [(f"{text}，起火", label) for text, label in pairs if label in ("物流", ["物流"])]
    outweighed = textfs.train(pairs + against, **options)
    assert outweighed.user_rules[0].weight < hinted.user_rules[0].weight / 2
    best = outweighed.predict_proba(["快递起火了", "今天起火了"]).argmax(axis=1)
    assert [outweighed.labels[each] for each in best] == ["物流", "物流"]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([("起火", "火灾", "always")], "unknown label: choose from 安全, 物流, 退款"),
        ([("起火", "安全", "always"), ("起火", "安全", "never")], "contradict"),
        ([("起火", "安全", "always"), ("起火", "物流", "always")], "contradict"),
        ([("电池起火", "安全", "always"), ("电池", "安全", "never")], "contradict"),
        ([("起火", label, "never") for label in TOPICS], "leave no label"),
        ([("起火", "安全", "sometimes")], "Rule 1: the rule 'sometimes' is unknown"),
        ([("起火", "", "always")], "needs a term and a label"),
        (["起火"], "give each as"),
    ],
)
def test_bad_rules_are_refused(rules, cause):
    with pytest.raises(SettingsError, match=cause):
        textfs.train(ONE, rules=rules, **QUICK)


def test_evaluate_counts_each_rule(one):
    scores = textfs.evaluate(one, ["起火", "快递起火", "演习快递", "发票"], ["安全", "物流", "物流", "退款"], jobs=1)
    found = [(each["term"], each["fired"], each["right"]) for each in scores.to_dict()["rules"]]
    assert (found, scores.accuracy) == ([("起火", 2, 1), ("refund", 0, 0), ("演习", 1, 1), ("自提", 0, 0)], 0.75)
    assert "fired" in repr(scores)


def test_the_estimator_follows():
    estimator = textfs.TextClassifier(rules=RULES, **QUICK).fit(*zip(*ONE, strict=True))
    assert estimator.predict(["快递包裹起火", "自提快递，发票"]).tolist() == ["安全", "退款"]


def test_the_loop_of_vocab_excel_and_train(cli, tmp_path):
    corpus, rules, table, old, new = (tmp_path / name for name in ("c.tsv", "r.csv", "v.xlsx", "old", "new"))
    corpus.write_text("\n".join(map("\t".join, [("text", "label"), *ONE])), encoding="utf-8")
    rules.write_text("Term;Label;Rule\n起火;安全;Always\n\n投诉;退款;\n", encoding="gb18030")
    (tmp_path / "banned.txt").write_text("驿站", encoding="utf-8")
    trained = cli("train", corpus, "-o", old, "--rules", rules, "--drop-terms", tmp_path / "banned.txt", "--jobs", 1)
    assert trained.status == 0, trained.err
    assert all(word in cli("info", old).out for word in ("起火", "always", "驿站", "--rules FILE"))
    assert cli("classify", old, "--text", "快递", "--text", "起火", "--format", "tsv").out.split()[-1] == "起火"
    assert textfs.train(corpus, like=old, jobs=1).user_rules == textfs.load(old).user_rules

    cli("vocab", old, "-o", table)
    workbook = openpyxl.load_workbook(table)
    (row,) = (row for row in workbook.active if row[1].value == "发票")
    row[-2].value, row[-1].value = "物流", "always"
    workbook.save(table)
    assert "not read" not in cli("train", corpus, "-o", new, "--vocabulary", table, "--jobs", 1).err
    listed = {each["term"]: each["rule"] for each in cli("info", new, "--json").json()["user_rules"]}
    assert listed == {"发票": "always", "起火": "always", "投诉": "hint"}
    assert textfs.load(new).predict(["退货发票"]) == ["物流"]
    assert "'发票' always '物流'" in cli("diff", old, new).out


def test_a_vocabulary_is_warned_only_of_columns_that_vocab_does_not_write(cli, tmp_path):
    textfs.train(ONE, **QUICK).save(model := tmp_path / "m")
    cli("vocab", model, "--weights", "-o", table := tmp_path / "t.csv")
    header, *rows = table.read_text(encoding="utf-8").splitlines()
    table.write_text("\n".join([f"{header},boost", *(f"{row},2" for row in rows)]), encoding="utf-8")
    with pytest.warns(textfs.TextfsWarning, match=r"not read: boost\. "):
        textfs.train(ONE, vocabulary=table, jobs=1)
