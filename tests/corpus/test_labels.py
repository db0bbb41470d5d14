"""Labels, votes and parts as people save them. The model-written files in cases/labels hold 36 documents."""

import csv
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textfs
from textfs.corpus import open_any, open_corpus, open_parts
from textfs.corpus.cells import cell_items
from textfs.corpus.label_names import label_name_lines
from textfs.corpus.votes import settled
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

CASES = Path(__file__).parent / "cases" / "labels"
NAMES = ("餐饮", "物流", "网络")
EVEN, SETS = dict.fromkeys(NAMES, 12), dict.fromkeys(NAMES, 15)
PATHS = [(name, step) for name in NAMES for step in ("首次", "再次")]
QUICK = {"selector": "none", "classifier": "nb", "jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore:Classes with under")


def read(path, **flags):
    list(corpus := open_corpus(CASES / path, ReadSettings(**flags)))
    return corpus


def facts(corpus):
    return corpus.documents, dict(corpus.sizes), corpus.layout.label_sets


def parts(path, **flags):
    train, test = open_parts(CASES / path, None, ReadSettings(**flags))
    return Counter(each.label for each in train), Counter(each.label for each in test), " ".join(train.notes)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def pairs():
    return [(each.content, NAMES[int(each.label)]) for each in read("numbered.csv")]


@pytest.fixture(scope="module")
def sets():
    return [(each.content, each.labels) for each in read("python-lists.csv")]


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("multi-hot.csv", {}, (36, dict.fromkeys("012", 15), True)),
        ("multi-hot.jsonl", {}, (36, dict.fromkeys("012", 15), True)),
        ("multi-hot.csv", {"label_names": NAMES}, (36, SETS, True)),
        ("python-lists.csv", {}, (36, SETS, True)),
        ("labels-on-lines.csv", {"label_separator": r"\n"}, (36, SETS, True)),
        ("labels-on-lines.csv", {}, (36, SETS, True)),
        ("fasttext-commas.txt", {}, (36, SETS, True)),
        (
            "parent-and-path.txt",
            {"label_separator": ",", "level_separator": "##"},
            (36, dict.fromkeys(map("##".join, PATHS), 6), False),
        ),
        ("row-per-label.csv", {"label_column": "subject"}, (36, SETS, True)),
        ("ls-two-votes.json", {}, (36, EVEN, False)),
        ("ls-two-votes.json", {"label_column": "annotations.result.value.choices"}, (36, EVEN, False)),
        ("ls-skipped.json", {}, (30, dict.fromkeys(NAMES, 10), False)),
        ("ls-two-questions.json", {"label_column": "topic"}, (36, EVEN, False)),
        ("ls-taxonomy.json", {}, (36, dict.fromkeys(map("/".join, PATHS), 6), False)),
        ("ls-taxonomy.json", {"level_separator": ">"}, (36, dict.fromkeys(map(">".join, PATHS), 6), False)),
        ("doccano-per-user.zip", {}, (36, EVEN, False)),
        ("three-headers.csv", {"text_column": "Q1", "label_column": "Q2"}, (36, EVEN, False)),
        ("three-headers.csv", {}, (36, EVEN, False)),
    ],
)
def test_each_case_gives_its_documents_and_labels(name, flags, expected):
    assert facts(read(name, **flags)) == expected


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("numbered.csv", {"label_names": CASES / "id2label.json"}),
        ("multi-hot.jsonl", {"label_names": CASES / "id2label.json"}),
        ("labels-on-lines.csv", {"label_separator": r"\n"}),
        ("parent-and-path.txt", {"label_separator": ",", "level_separator": "##"}),
        ("row-per-label.csv", {"label_column": "subject"}),
        ("ls-two-questions.json", {"label_column": "topic"}),
        ("ls-taxonomy.json", {}),
    ],
)
def test_a_model_reads_its_corpus_again_without_flags(name, options, tmp_path):
    textfs.train(CASES / name, output=tmp_path / "m", **QUICK | options)
    model = textfs.load(tmp_path / "m")
    assert {re.split("##|/", label)[0] for label in model.labels} == set(NAMES)
    evaluation = textfs.evaluate(model, CASES / name, jobs=1)
    assert len(evaluation.truth) == 36
    assert sorted(evaluation.labels) == sorted(model.labels)
    assert evaluation.accuracy > 0.5


def numbers(labels):
    return [NAMES.index(each) for each in labels]


def vector(labels):
    return [int(name in labels) for name in NAMES]


SPELLINGS = {
    "json": json.dumps,
    "tuple": lambda labels: str(tuple(labels)),
    "set": lambda labels: str(set(labels)),
    "numpy": lambda labels: str(np.array(labels)),
    "numpy repr": lambda labels: repr(np.array(labels)),
    "numpy items": lambda labels: str(list(np.array(labels))),
    "r": lambda labels: f"c({json.dumps(labels, ensure_ascii=False)[1:-1]})",
    "spark": lambda labels: f"[{', '.join(labels)}]",
    "postgres": lambda labels: f"{{{','.join(labels)}}}",
    "label studio": lambda labels: str({"choices": labels}),
    "numbers": lambda labels: str(numbers(labels)),
    "numpy numbers": lambda labels: str(np.array(numbers(labels))),
    "numpy vector": lambda labels: str(np.array(vector(labels), float)),
    "numpy vector repr": lambda labels: repr(np.array(vector(labels), np.float32)),
    "float vector": lambda labels: str(list(map(float, vector(labels)))),
    "boolean vector": lambda labels: str(list(map(bool, vector(labels)))),
    "bare vector": lambda labels: " ".join(map(str, vector(labels))),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_set_is_the_same_in_any_spelling_on_disk_and_in_memory(sets, tmp_path, spelling):
    rows = [(text, SPELLINGS[spelling](labels)) for text, labels in sets]
    for source in (write(tmp_path / "a.csv", [("text", "label"), *rows]), rows):
        corpus = open_any(source, None, ReadSettings(label_names=NAMES))
        assert [(each.content, each.labels) for each in corpus] == sets


@given(st.lists(st.text("ab体 '\"\\,[]():1\n", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_a_printed_list_gives_back_its_names(names):
    for printed in (json.dumps(names), str(names), str(tuple(names)), str(np.array(names)), repr(np.array(names))):
        assert cell_items(printed) == tuple(names)


def test_names_that_only_look_like_lists_stay_whole(tmp_path):
    names = ["[捂脸]", "(0, 10]", "(其他)", "c(x)", "1,0", "{a}"]
    assert list(read(write(tmp_path / "a.csv", [("text", "label"), *(("文", name) for name in names)])).sizes) == names


def test_a_vector_of_another_length_is_refused(tmp_path):
    rows = [("text", "label"), ("一", "[1, 0, 0]"), ("二", "[0, 1, 1]"), ("三", "[0, 1]")]
    with pytest.raises(CorpusError, match="vectors of 3"):
        read(write(tmp_path / "a.csv", rows))


@pytest.mark.parametrize(
    "content",
    [
        '{"餐饮": 0, "网络": 2, "物流": 1}',
        '["餐饮",\n"物流",\n"网络"]',
        "{0: '餐饮', 1: '物流', 2: '网络'}",
        '{"model_type": "bert", "id2label": {"0": "餐饮", "1": "物流", "2": "网络"}, "layers": 12}',
        '[{"id": 2, "name": "网络"}, {"id": 0, "name": "餐饮"}, {"id": 1, "name": "物流"}]',
        '{"label": "0", "desc": "餐饮"}\n{"label": "1", "desc": "物流"}\n{"label": "2", "desc": "网络"}',
        "id,name\r\n0,餐饮\r\n1,物流\r\n2,网络\r\n",
        '类别表\n"名称";"编号"\n"网络";"2"\n"餐饮";"0"\n"物流";"1"',
        "编号\t名称\t说明\n0\t餐饮\t吃, 喝\n1\t物流\t快递\n2\t网络\t宽带",
        "names:\n  0: 餐饮\n  1: 物流\n  2: 网络",
        "id,name\n0,餐饮\n,\n1,物流\n2,网络\n,",
        "0,餐饮\n1,物流\n2,网络\n由客服部整理",
        "label\n餐饮\n物流\n网络",
    ],
)
def test_label_names_in_any_layout(tmp_path, content):
    (tmp_path / "names").write_bytes(content.encode())
    corpus = read("numbered.csv", label_names=label_name_lines(tmp_path / "names"))
    assert [each.label for each in corpus] == [*NAMES] * 12


def test_label_names_from_a_workbook_or_a_dict(tmp_path):
    book = openpyxl.Workbook()
    for row in [("编号", "名称"), *enumerate(NAMES)]:
        book.active.append(row)
    book.save(tmp_path / "names.xlsx")
    for source in (tmp_path / "names.xlsx", {2: "网络", 1: "物流", 0: "餐饮"}):
        model = textfs.train(CASES / "numbered.csv", label_names=source, **QUICK)
        assert model.predict(["米饭夹生", "包裹三天没动", "宽带晚上掉线"]) == list(NAMES)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (("{", '"0": "餐饮",'), "not valid JSON"),
        (("0,甲", "0,乙"), "several"),
        (("0,甲", "1,", "2,丙"), "no name for the label 1"),
    ],
)
def test_broken_label_names_are_refused(lines, cause):
    with pytest.raises(CorpusError, match=cause):
        read("numbered.csv", label_names=lines)


def test_a_whole_number_is_one_label_with_or_without_its_point():
    plain, pointed = CASES / "float-labels" / "train.csv", CASES / "float-labels" / "test.csv"
    assert parts("float-labels")[:2] == (dict.fromkeys("012", 9), dict.fromkeys("012", 3))
    assert parts("float-labels", label_names=NAMES)[1] == dict.fromkeys(NAMES, 3)
    assert Counter(each.label for each in open_corpus([pointed, plain])) == dict.fromkeys("012", 12)
    model = textfs.train(pointed, **QUICK)
    assert textfs.evaluate(model, plain, jobs=1).labels == model.labels == ["0.0", "1.0", "2.0"]


@pytest.mark.parametrize(("name", "step"), [("ls-two-votes.json", 1), ("doccano-per-user.zip", -1)])
def test_disagreements_are_counted_and_listed(name, step):
    """The first vote breaks a tie within a file, and the later file does between files."""
    audit = textfs.audit(CASES / name, jobs=1)
    assert "Disagreements: 3, of which ties: 3" in str(audit)
    assert ", ".join(["餐饮", "物流"][::step]) in str(audit)
    listed = [(each["votes"], each["label"], each["tied"]) for each in audit.to_dict()["train"]["disagreements"]]
    votes = [[first, NAMES[(at + 1) % 3]][::step] for at, first in enumerate(NAMES)]
    assert listed == [(each, each[0], True) for each in votes]
    assert "disagreements" in [each["topic"] for each in audit.records()]


def test_the_summary_tells_sets_and_cancelled_annotations():
    assert "joined into a set: 9." in " ".join(read("row-per-label.csv", label_column="subject").notes)
    assert [each.reason for each in read("ls-skipped.json").skipped] == ["cancelled by its annotator"] * 6


def test_two_questions_are_named_with_the_flag():
    with pytest.raises(CorpusError, match=r"\(topic, urgency\).*--label-column topic"):
        read("ls-two-questions.json")
    assert set(read("ls-two-questions.json", label_column="urgency").sizes) == {"一般", "紧急"}


@pytest.mark.parametrize("layout", ["named rows", "no id", "unnamed rows", "own ids", "files", "bare files", "columns"])
def test_the_majority_wins_however_votes_are_saved(pairs, tmp_path, layout):
    votes = [
        (number, who, text, "其他" if who == "a" and number < 3 else label)
        for who in "abc"
        for number, (text, label) in enumerate(pairs)
    ]
    flags = {}
    if layout.endswith("files"):
        for who in "abc":
            rows = [("id", "text", "label"), *((n, text, label) for n, own, text, label in votes if own == who)]
            write(tmp_path / f"{who}.csv", [row[layout == "bare files" :] for row in rows])
    elif layout == "columns":
        flags = {"label_column": ("rater_1", "rater_2", "rater_3")}
        rows = [(text, *(vote[3] for vote in votes[n::36])) for n, (text, _) in enumerate(pairs)]
        write(tmp_path / "a.csv", [("text", *flags["label_column"]), *rows])
    else:
        votes = [(at, *vote[1:]) for at, vote in enumerate(votes)] if layout == "own ids" else votes
        kept = {"no id": (1, 2, 3), "unnamed rows": (0, 2, 3)}.get(layout, range(4))
        write(tmp_path / "a.csv", [[row[at] for at in kept] for row in [("id", "标注员", "text", "label"), *votes]])
    corpus = read(tmp_path, **flags)
    assert [(each.content, each.label) for each in corpus] == pairs
    assert [each.tied for each in corpus.disagreements] == [False] * 3


def test_a_frame_is_joined_as_a_file_is(sets):
    frame = [{"doc_id": n, "text": text, "label": label} for n, (text, labels) in enumerate(sets) for label in labels]
    frame.sort(key=lambda row: row["label"])
    frame[-1]["text"] += " "
    assert sorted((each.content.strip(), each.labels) for each in open_any(frame, None, ReadSettings())) == sorted(sets)


@pytest.mark.parametrize(
    ("column", "value"), [("id", lambda n: n), ("store_id", lambda n: n % 2), ("day", lambda n: 1)]
)
def test_equal_texts_are_not_joined_without_an_id_of_their_own(pairs, tmp_path, column, value):
    rows = [(value(n), *pair) for n, pair in enumerate([*pairs, (pairs[0][0], "物流")])]
    assert facts(read(write(tmp_path / "a.csv", [(column, "text", "label"), *rows]))) == (
        37,
        EVEN | {"物流": 13},
        False,
    )


@given(st.lists(st.sets(st.sampled_from("abc"), min_size=1).map(sorted), min_size=1, max_size=6))
def test_a_settled_vote_holds_what_most_gave_and_nothing_that_none_gave(ballots):
    counts, labels = Counter(name for ballot in ballots for name in ballot), settled(ballots).labels
    assert {name for name in counts if 2 * counts[name] > len(ballots)} <= set(labels) <= set(counts)
    assert len(labels) == 1 if max(map(len, ballots)) == 1 else labels


def test_a_name_holds_a_part_and_a_class():
    train, test, notes = parts("prefixed-files", lines=True)
    assert (train, test) == (dict.fromkeys(NAMES, 8), dict.fromkeys(NAMES, 2))
    assert all(f"develop_{name}.txt is not used" in notes for name in NAMES)


@pytest.mark.parametrize(
    ("pattern", "train", "test"),
    [
        ("{name}_{part}.txt", "train", "test"),
        ("{name}.{part}", "train", "dev"),
        ("{part}-{name}.txt", "Train", "TEST"),
        ("{name}{part}.txt", "训练集", "测试集"),
        ("{part}{name}.txt", "", "test_"),
        ("{part}_{name}.csv", "train", "val"),
        ("{name}_{part}/a.txt", "train", "test"),
    ],
)
def test_the_part_and_the_class_come_in_either_order(pairs, tmp_path, pattern, train, test):
    is_table = pattern.endswith(".csv")
    for part, rows in ((train, pairs[:27]), (test, pairs[27:])):
        for name in NAMES:
            lines = [("text",)] * is_table + [(text,) for text, label in rows if label == name]
            write(tmp_path / pattern.format(name=name, part=part), lines)
    assert parts(tmp_path, lines=not is_table)[:2] == (dict.fromkeys(NAMES, 9), dict.fromkeys(NAMES, 3))


@pytest.mark.parametrize("names", [["driving test", "cars", "软件测试"], ["unit test", "load test"]])
def test_a_class_may_hold_the_word_for_a_part(tmp_path, names):
    for name in names:
        write(tmp_path / f"{name}.txt", [("一行",)])
    assert set(read(tmp_path, lines=True).sizes) == set(names)


def test_the_files_that_a_message_offers_as_a_test_part_are_one():
    with pytest.raises(CorpusError, match="several corpora") as caught:
        read("prefixed-files", lines=True)
    offered = [
        path for path in (CASES / "prefixed-files").iterdir() if str(path) in str(caught.value).split(" or ")[-1]
    ]
    assert Counter(each.label for each in open_corpus(offered, ReadSettings(lines=True))) == dict.fromkeys(NAMES, 2)


@pytest.mark.parametrize("name", ["example_gold.json", "other.json"])
def test_a_copy_of_test_documents_is_named_and_not_learned(tmp_path, name):
    shutil.copytree(CASES / "with-examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "example_gold.json").rename(tmp_path / name)
    train, test, notes = parts(tmp_path)
    assert (train.total(), test.total()) == (27, 9)
    assert f"Not used: {name}" in notes
    (tmp_path / "more.json").write_text('[{"text": "新的一条", "label": "物流"}]', encoding="utf-8")
    assert parts(tmp_path)[0].total() == 28


@pytest.mark.parametrize("quote", ['"{}"', "{}"])
@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("header", [("text", "label"), ("id", "label", "text")])
def test_r_writes_no_header_over_its_row_names(pairs, tmp_path, quote, delimiter, header):
    rows = [(n, *map({"id": n + 7, "text": text, "label": own}.get, header)) for n, (text, own) in enumerate(pairs, 1)]
    content = "\n".join(delimiter.join(map(quote.format, row)) for row in [header, *rows])
    if '"' in quote:
        content = content.replace("米饭", r"\"米\" 饭")
        pairs = [(text.replace("米饭", '"米" 饭'), label) for text, label in pairs]
    (tmp_path / "a.txt").write_text(content, encoding="utf-8")
    assert [(each.content, each.label) for each in read(tmp_path / "a.txt")] == pairs
