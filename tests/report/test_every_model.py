"""Every page for every kind of model, and what the pages say of errors. The texts are model-written."""

import csv
import html
import random
import re
from collections import Counter
from dataclasses import replace

import pytest

import textfs

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

TOPICS = {
    "售后/物流": "快递 包裹 配送 仓库",
    "售后/退款": "退货 发票 账单 押金",
    "技术/网络": "信号 宽带 网速 光纤",
    "技术/账号": "密码 登录 注册 头像",
}
OPINIONS = {"好评": "满意 好吃 新鲜 干净 不错", "差评": "难吃 失望 糟糕 不满意 不好吃 不新鲜 不干净"}
FILLERS = ["今天", "请问", "已经", "昨天", "朋友", "上午", "周末", "晚上", "家里", "公司", "手机", "商店"]


def rows(seed, topics=TOPICS, most_labels=1, wrong=0.1):
    """Some have the words of other labels than their own, so that there are errors to show."""
    rng, found = random.Random(seed), []
    for _ in range(120):
        labels = rng.sample(list(topics), rng.randint(1, most_labels))
        about = rng.sample(list(topics), 1) if rng.random() < wrong else labels
        words = [word for label in about for word in rng.sample(topics[label].split(), 2)]
        found.append(("，".join(words + rng.sample(FILLERS, 3)), "|".join(labels)))
    return found


def table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def cells(source):
    """The rows of the tables in a piece of a page, as text."""
    found = (re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.S) for row in re.findall(r"<tr.*?</tr>", source, re.S))
    return [[" ".join(html.unescape(re.sub("<.*?>", "", cell)).split()) for cell in row] for row in found]


def part(source, mark, end="</table>"):
    return source.split(mark)[1].split(end)[0]


@pytest.mark.parametrize("kind", ["reviews", "older reviews", "knn", "sets", "levels", "rules", "vectors", "policy"])
def test_every_report_of_every_kind_of_model(kind, tmp_path):
    shape = {"topics": OPINIONS if "reviews" in kind else TOPICS, "most_labels": 2 if kind == "sets" else 1}
    train, test = (table(tmp_path / f"{seed}.csv", ["text", "label"], rows(seed, **shape)) for seed in (0, 1))
    vectors = [
        f"{word} {' '.join(str(int(topic == other)) for other in TOPICS)}"
        for topic, words in TOPICS.items()
        for word in [*words.split(), topic[3:]]
    ] + [f"{word} 0.1 0.1 0.1 0.1" for word in FILLERS]
    (tmp_path / "words.vec").write_text("\n".join([f"{len(vectors)} 4", *vectors]), "utf-8")
    rules = [("仓库", "售后/物流", "always"), ("头像", "售后/退款", "never"), ("宽带", "技术/网络", "hint")]
    reading = {"sets": {"label_separator": "|"}, "levels": {"level_separator": "/"}}.get(kind, {}) | {"jobs": 1}
    training = {
        "knn": {"classifier": "knn"},
        "rules": {"rules": table(tmp_path / "rules.csv", ["term", "label", "rule"], rules)},
        "vectors": {"vectors": tmp_path / "words.vec"},
        "policy": {"threshold": 0.85},
    }.get(kind, {})
    trained = textfs.train(train, selector="chi2", terms=40, output=tmp_path / "m.textfs", **training, **reading)
    facts = trained.describe()
    if "reviews" in kind:
        assert "不 满意" in trained.terms
    if kind == "older reviews":  # in which a negated word also counts against the plain one
        replace(textfs.load(trained.path), negation=0.5).save(trained.path)
    marks = {"sets": "multi_label", "levels": "level_separator", "rules": "user_rules", "vectors": "borrowed"}
    assert facts[marks.get(kind, "terms")]

    pages = {name: tmp_path / f"{name}.html" for name in ("evaluate", "audit", "compare", "stability")}
    scores = textfs.evaluate(trained.path, test, report=pages["evaluate"], errors=tmp_path / "e.csv", jobs=1)
    if kind in ("reviews", "knn", "sets", "levels"):  # the other commands take no rules, vectors or policy
        quick = {"selectors": "chi2", "terms": 20} | reading
        classifier = training.get("classifier")
        textfs.audit(train, test=test, report=pages["audit"], **reading)
        textfs.compare(train, test=test, classifiers=classifier, report=pages["compare"], **quick)
        textfs.stability(train, runs=2, classifier=classifier, report=pages["stability"], **quick)
    else:
        pages = {"evaluate": pages["evaluate"]}
    sources = {name: path.read_text("utf-8") for name, path in pages.items()}
    for source in sources.values():
        assert set(trained.labels) <= {row[0] for row in cells(source)}
        assert source.count("<table") == source.count("<caption")
        assert not re.search(r"\b(nan|None)\b", re.sub("<.*?>", " ", source, flags=re.S))
    page = sources["evaluate"]
    assert f"<b>{100 * scores.accuracy:.1f}</b>" in page
    with (tmp_path / "e.csv").open(encoding="utf-8-sig", newline="") as file:
        errors = [[row["text"], row["label"], row["predicted"] or "no answer"] for row in csv.DictReader(file)]
    shown = [row[:3] for row in cells(part(page, 'id="errors"', "</section>")) if row[0] != "text"]
    assert shown
    assert all(row in errors for row in shown)
    assert ("--threshold 0.85" in page) == (kind == "policy")
    assert ("Your rules" in page) == (kind == "rules")
    assert ("Scores at each level" in page) == (kind == "levels")


@pytest.fixture(scope="module")
def model():
    return textfs.train(rows(0, wrong=0.25), selector="none", jobs=1)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"threshold": 0.75}, "--threshold 0.75"),
        ({"precision": 0.75}, "--precision 0.75"),
        ({"min_familiarity": 0.3, "recall": {"技术/网络": 0.6}}, "--min-familiarity 0.3 --recall 技术/网络=0.6"),
    ],
)
def test_a_policy_is_named_and_leaves_the_table_of_thresholds_alone(model, tmp_path, options, flags):
    texts, labels = zip(*dict(rows(1)).items(), strict=True)
    result = textfs.evaluate(model, texts, labels, report=tmp_path / "r.html", jobs=1, **options)
    page, printed, scores = (tmp_path / "r.html").read_text("utf-8"), str(result), result.to_dict()
    assert flags in page
    assert flags in printed

    expected = []
    for row in scores["coverage"]:
        answers = model.classify(texts, threshold=row["threshold"])
        right = [each.label == label for each, label in zip(answers, labels, strict=True) if each.label]
        expected.append(
            [f"{100 * len(right) / len(texts):.1f}", f"{100 * sum(right) / len(right):.1f}" if right else "-"]
        )
    assert [row[1:] for row in cells(part(page, 'id="thresholds"'))[1:]] == expected
    assert [line.split()[1:] for line in printed.split("% answered")[1].splitlines()[1:9]] == expected

    answers = model.classify(texts, **options)
    held = Counter(label for each, label in zip(answers, labels, strict=True) if not each.label)
    assert held
    column = [str(held[label] or "") for label in model.labels]
    assert [row[-1] for row in cells(part(page, 'class="matrix'))] == ["no answer", *column]
    assert [line.split()[-1].strip(".") for line in part(printed, "predicted", "\n\n").splitlines()[1:]] == column
    cuts = [
        f"{row['threshold']:.3f}" if row["threshold"] is not None else "never"
        for row in scores["answers"]["classes"].values()
    ]
    assert [row[1] for row in cells(part(page, 'id="policy"'))[1:]] == cuts


def test_an_error_of_recall_has_the_score_of_the_label_that_was_given(model, tmp_path):
    recall = {"技术/网络": 0.95}
    textfs.evaluate(model, rows(1), recall=recall, errors=tmp_path / "e.csv", jobs=1)
    with (tmp_path / "e.csv").open(encoding="utf-8-sig", newline="") as file:
        errors = list(csv.DictReader(file))
    texts = [row["text"] for row in errors]
    assert model.predict(texts) != [row["predicted"] for row in errors]
    assert [float(row["score"]) for row in errors] == [
        round(each.score, 4) for each in model.classify(texts, recall=recall)
    ]


@pytest.mark.parametrize("as_sets", [False, True])
def test_the_weakest_of_many_classes_has_its_confusions_and_examples(tmp_path, as_sets):
    """Its one error is rarer than those of every other class."""

    def corpus(pairs):
        texts = [f"word{word}x other{row % 7}x row{row}x" for row, (word, _) in enumerate(pairs)]
        return texts, [[f"类{label}"] if as_sets else f"类{label}" for _, label in pairs]

    model = textfs.train(*corpus([(n, n) for n in range(67)] * 6), selector="none", jobs=1)
    right, wrong = [(n, n) for n in range(1, 67)], [(n + 1, n) for n in range(1, 66)]
    result = textfs.evaluate(model, *corpus([(40, 0), *right * 3, *wrong * 2]), report=tmp_path / "r.html", jobs=1)
    page = (tmp_path / "r.html").read_text("utf-8")
    weakest = cells(part(page, 'class="classes"'))[1]
    assert (weakest[0], weakest[5]) == ("类0", "类40 1")
    assert cells(part(page, "<details open>"))[1][:3] == ["word40x other0x row0x", "类0", "类40"]
    assert re.search(r"\n +2  类1 +类2\n", str(result))


def test_the_audit_notices_spellings_and_its_page_quotes_the_texts(cli, tmp_path):
    spellings = ["Sports", "sports", "Ｓｐｏｒｔｓ", "财 经", "财经", "<b>1</b>", "<b>10</b>"]
    wrong, copy = ("快递，包裹，配送，仓库<img src=x>", "技术/网络"), ("密码，登录，\x1b注册", "技术/账号")
    lines = [*rows(0, wrong=0), wrong, copy, copy, *((f"第{n}句话", label) for n, label in enumerate(spellings))]
    train = table(tmp_path / "a.csv", ["text", "label"], lines)
    test = table(tmp_path / "b.csv", ["text", "label"], [copy, ("宽带坏了", "技术 / 网络")])
    facts = cli("audit", train, "--test", test, "--json", "--report", tmp_path / "r.html", "--jobs", 1).json()
    groups = [spellings[:3], spellings[3:5], ["技术/网络", "技术 / 网络"]]
    assert sorted(map(sorted, facts["similar_labels"])) == sorted(map(sorted, groups))
    assert facts["advice"][0]["topic"] == "similar_labels"
    page = (tmp_path / "r.html").read_text("utf-8")
    assert not re.search("<img|<b>1<|\x1b", page)
    assert all(each["action"] in html.unescape(page) for each in facts["advice"])
    assert ["'Sports', 'sports', 'Ｓｐｏｒｔｓ'"] in cells(page)
    assert [wrong[0], wrong[1], "售后/物流"] in [[row[0], *row[2:4]] for row in cells(page)]
    assert [row[0] for row in cells(page)].count("密码，登录，\\u001b注册") == 2  # a duplicate, and in the test corpus


def test_one_header_term_among_the_best_is_pointed_out():
    """As a catalogue's code for the class is."""
    coded = [(f"【分类号】{'G8' if label == '技术/网络' else ''}\n{text}", label) for text, label in rows(0, wrong=0)]
    with pytest.warns(textfs.TextfsWarning, match=r"header or footer lines: g8\. "):
        textfs.train(coded, selector="chi2", terms=30, jobs=1)
