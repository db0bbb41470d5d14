"""A later source corrects an earlier one, and the file of --errors is such a source."""

import csv
import json
from pathlib import Path

import pytest

import textfs
from textfs.corpus import open_corpus
from textfs.corpus.reader import read_inputs
from textfs.output.tables import write_records
from textfs.settings import ReadSettings

PLAIN = (Path(__file__).parent / "cases" / "plain.csv").read_text(encoding="utf-8")
PAIRS = [(row["text"], row["label"]) for row in csv.DictReader(PLAIN.splitlines())]
TEXTS = [text for text, _ in PAIRS]
NAMES = ["餐饮", "物流", "网络"]
QUICK = {"selector": "none", "jobs": 1}
FORMATS = ["csv", "tsv", "txt", "jsonl", "json", "xlsx", "parquet", "csv.gz"]

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, rows, header=("text", "label"), encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
    return name


def read(*paths, **flags):
    """Each document's labels by its text, and the number of corrections."""
    corpus = open_corpus(list(paths), ReadSettings(**flags))
    labels = {}
    for each in corpus:
        text = each.content if isinstance(each.content, str) else each.content.decode()
        labels.setdefault(text, []).append("+".join(each.labels))
    return labels, corpus.corrections


def expected(changes=(), pairs=PAIRS):
    return {text: [label] for text, label in (dict(pairs) | dict(changes)).items()}


def mend(path, labels):
    """Put into a file of errors the label that goes with the start of each text."""
    rows = [
        dict(each.row)
        for each in read_inputs(Path(path), ReadSettings("utf-8", text_column="text"), lines=False, on_skip=pytest.fail)
    ]
    for row in rows:
        row["label"] = next((label for text, label in labels.items() if text[:9] in row["text"][:12]), row["label"])
    format = path.split(".")[1]
    write_records(rows, "csv" if format == "txt" else format, Path(path))
    return rows


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("fixed", [1, 3])
def test_a_later_source_wins_and_both_summaries_count_it(cli, has_ids, fixed):
    fixes = [(text, "其他") for text in TEXTS[:fixed]]
    for name, rows in (("old.csv", PAIRS), ("fixes.csv", fixes)):
        numbered = [("id", "text", "label"), *((number, *row) for number, row in enumerate(rows))]
        write(name, [row[not has_ids :] for row in numbered], header=None)
    assert read("old.csv", "fixes.csv") == (expected(fixes), fixed)
    finished = cli("train", "old.csv", "fixes.csv", "-o", "m", "--selector", "none", "--json")
    assert finished.json()["reading"]["corrections"] == fixed
    assert finished.json()["classes"]["其他"] == fixed
    assert f"Corrections by a later source: {fixed} (old.csv:2" in finished.err
    assert textfs.audit(["old.csv", "fixes.csv"], jobs=1).to_dict()["train"]["corrections"] == fixed


def test_a_correction_reaches_every_copy_however_it_is_spaced():
    write("old.csv", [*PAIRS, *[PAIRS[0]] * 3])
    write("new.csv", [(f" {TEXTS[0]}！\n", "其他"), PAIRS[1], ("新的", "网络")])
    labels, corrections = read("old.csv", "new.csv")
    assert (labels[TEXTS[0]], labels["新的"], corrections) == (["其他"] * 4, ["网络"], 1)


def test_texts_that_differ_in_an_emoji_are_not_corrected():
    write("old.csv", [*PAIRS, ("到了😀", "物流")])
    assert read("old.csv", write("new.csv", [("到了😡", "其他")]))[1] == 0


@pytest.mark.parametrize("chain", ["甲乙", "甲甲乙", ["甲", PAIRS[0][1]]])
def test_the_last_of_a_chain_wins(chain):
    fixes = [write(f"{number}.csv", [(TEXTS[0], label)]) for number, label in enumerate(chain)]
    labels, corrections = read(write("old.csv", PAIRS), *fixes)
    assert (set(labels[TEXTS[0]]), corrections) == ({chain[-1]}, 1)


@pytest.mark.parametrize("layout", ["tree", "folders", "lines", "tables", "gbk"])
def test_a_table_corrects_classes_that_are_named_by_their_paths(write_corpus, layout):
    classes = {name: [text for text, label in PAIRS if label == name] for name in NAMES}
    fixes = [(TEXTS[0], "其他"), (TEXTS[1], "其他")]
    if layout == "lines":
        paths = [write(f"{name}.txt", zip(texts), header=None) for name, texts in classes.items()]
    elif layout == "tables":
        paths = [write(f"{name}.csv", zip(texts), header=["text"]) for name, texts in classes.items()]
    else:
        encoding = "gbk" if layout == "gbk" else "utf-8"
        root = write_corpus({name: [text.encode(encoding) for text in texts] for name, texts in classes.items()})
        paths = [root / name for name in NAMES] if layout == "folders" else [root]
    model = textfs.train([*paths, write("fixes.csv", fixes)], **QUICK, lines=layout == "lines")
    assert (model.reading.documents, model.reading.corrections) == (36, 2)
    assert model.describe()["classes"]["其他"] == 2


def test_a_folder_corrects_a_table(write_corpus):
    fixes = write_corpus({"其他": TEXTS[:2]})
    assert read(write("old.csv", PAIRS), fixes) == (expected(dict.fromkeys(TEXTS[:2], "其他")), 2)


def test_a_text_in_two_classes_of_one_source_is_no_correction(write_corpus):
    root = write_corpus({"甲": TEXTS[:5], "乙": TEXTS[4:9]})
    labels, corrections = read(root / "甲", root / "乙")
    assert (labels[TEXTS[4]], corrections) == (["甲", "乙"], 0)


def test_a_table_for_each_label_still_makes_sets():
    for label, numbers in (("甲", range(5)), ("乙", range(4, 9))):
        write(f"{label}.csv", [(number, TEXTS[number], label) for number in numbers], ("id", "text", "label"))
    assert read("甲.csv", "乙.csv")[0][TEXTS[4]] == ["乙+甲"]


def test_classes_are_chosen_after_the_corrections(write_corpus):
    root = write_corpus({"甲": TEXTS[:5], "乙": TEXTS[5:10], "丙": TEXTS[10:15]})
    labels, _ = read(root, write("fixes.csv", [(TEXTS[0], "丙"), (TEXTS[10], "甲")]), classes=("甲", "乙"))
    assert (TEXTS[0] in labels, labels[TEXTS[10]], len(labels)) == (False, ["甲"], 10)


def test_files_of_the_same_texts_vote_and_the_later_breaks_a_tie():
    for name, first, second in (("a", "甲", "甲"), ("b", "甲", "乙"), ("c", "乙", "丙")):
        write(f"{name}.csv", [(TEXTS[0], first), (TEXTS[1], second), *PAIRS[2:]])
    assert read("a.csv", "b.csv", "c.csv") == (expected({TEXTS[0]: "甲", TEXTS[1]: "丙"}), 0)
    assert read("b.csv", "a.csv")[0][TEXTS[1]] == ["甲"]
    disputes = textfs.audit(["a.csv", "b.csv", "c.csv"], jobs=1).to_dict()["train"]["disagreements"]
    assert [(each["label"], each["tied"]) for each in disputes] == [("甲", False), ("丙", True)]
    fixes = write("fixes.csv", [(TEXTS[0], "丁")])
    assert read("a.csv", "b.csv", "c.csv", fixes) == (expected({TEXTS[0]: "丁", TEXTS[1]: "丙"}), 1)


def test_annotators_vote_within_a_source_and_a_later_one_overrules_them():
    votes = [(who, text, "其他" if who == "a" else label) for who in "abc" for text, label in PAIRS]
    write("votes.csv", votes, ("标注员", "text", "label"))
    assert read("votes.csv", write("fixes.csv", [(TEXTS[0], "甲")])) == (expected({TEXTS[0]: "甲"}), 1)


@pytest.mark.parametrize("format", FORMATS)
def test_a_mended_file_of_errors_corrects_its_corpus(format):
    long = f"包裹{' ' * 40}\r\n" * 800
    hard = [f"甲甲甲甲甲甲甲甲甲{long}末尾", '=快递"没到",\x00\x0c\t\n驿站 ', "宽带" * 300]
    twin = (f"甲甲甲甲甲甲甲甲甲{long}结束", "物流")
    wrong = dict.fromkeys(hard, "餐饮")
    write("old.csv", [*PAIRS, twin, *wrong.items()], ("内容", "类别"))
    model = textfs.train(write("right.csv", [*PAIRS, (hard[1], "物流"), (hard[2], "网络")], ("内容", "类别")), **QUICK)
    textfs.evaluate(model, "old.csv", errors=f"errors.{format}", jobs=1)
    assert read("old.csv", f"errors.{format}") == read("old.csv")
    mended = {hard[0]: "甲", hard[1][:4]: "乙", hard[2]: "丙"}
    assert len(mend(f"errors.{format}", mended)) == 3
    assert read("old.csv", f"errors.{format}") == (expected([twin, *zip(hard, "甲乙丙", strict=True)]), 3)


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_of_no_errors_changes_nothing(write_corpus, format):
    root = write_corpus({name: [text for text, label in PAIRS if label == name] for name in NAMES})
    textfs.evaluate(textfs.train(root, **QUICK), root, errors=f"errors.{format}", jobs=1)
    assert read(root, f"errors.{format}") == (expected(), 0)


@pytest.mark.parametrize(
    ("header", "dialect", "flags"),
    [
        (("words", "score"), {}, {"text_column": "words", "label_column": "score"}),
        (None, {"delimiter": "~"}, {"delimiter": "~", "no_header": True, "text_column": "1", "label_column": "2"}),
        (("反映", "去向"), {"encoding": "gbk"}, {"encoding": "gbk", "text_column": "反映", "label_column": "去向"}),
    ],
)
def test_the_flags_of_the_first_source_do_not_apply_to_errors(header, dialect, flags):
    model = textfs.train(write("right.csv", PAIRS), **QUICK)
    write("old.csv", [(TEXTS[0], PAIRS[1][1]), *PAIRS[1:]], header, **dialect)
    textfs.evaluate(model, "old.csv", errors="errors.csv", jobs=1, **flags)
    mend("errors.csv", dict(PAIRS))
    assert read("old.csv", "errors.csv", **flags) == (expected(), 1)


def test_mending_one_copy_is_enough_and_a_guarded_label_comes_back():
    signs = [(text, "+" if label == PAIRS[0][1] else "-") for text, label in PAIRS]
    model = textfs.train(write("right.csv", signs), **QUICK)
    textfs.evaluate(model, write("old.csv", [*[(TEXTS[0], "-")] * 3, *signs[1:]]), errors="errors.csv", jobs=1)
    assert read("old.csv", "errors.csv")[1] == 0
    Path("errors.csv").write_bytes(Path("errors.csv").read_bytes().replace(b",'-,", b",+,", 1))
    assert read("old.csv", "errors.csv") == (expected(pairs=signs) | {TEXTS[0]: ["+"] * 3}, 1)


@pytest.mark.parametrize("command", ["audit", "diff"])
def test_the_errors_of_other_commands_correct_too(command):
    pairs = [(f"{text}{'再看看' * 80}{number}", label) for number in range(3) for text, label in PAIRS]
    write("old.csv", [*pairs, (odd := "米饭夹生，菜太咸，外卖难吃。" * 30, "网络")])
    if command == "audit":
        textfs.audit("old.csv", errors="errors.csv", jobs=1)
    else:
        turned = [(text, NAMES[NAMES.index(label) - 1]) for text, label in PAIRS]
        models = [textfs.train(rows, **QUICK) for rows in (PAIRS, turned)]
        textfs.diff(*models, "old.csv", errors="errors.csv", jobs=1)
    mend("errors.csv", {odd: "餐饮"})
    assert read("old.csv", "errors.csv") == (expected({odd: "餐饮"}, pairs), 1)


@pytest.mark.parametrize("layout", ["joined", "lists", "vectors", "columns", "rows"])
def test_a_correction_replaces_a_whole_set(layout):
    sets = [(text, sorted({label, NAMES[0] if number % 4 else label})) for number, (text, label) in enumerate(PAIRS)]
    wrong = [(TEXTS[0], sorted(set(NAMES) - set(sets[0][1]))), *sets[1:]]
    names, flags = NAMES, {}
    if layout == "rows":
        rows = [(number, text, label) for number, (text, labels) in enumerate(wrong) for label in labels]
        write("old.csv", rows, ("id", "text", "label"))
    elif layout == "columns":
        write("old.csv", [(text, *(int(name in labels) for name in NAMES)) for text, labels in wrong], ("text", *NAMES))
        flags = {"label_column": tuple(NAMES)}
    else:
        spell = {"joined": "；".join, "lists": json.dumps}.get(layout, lambda own: [int(n in own) for n in NAMES])
        write("old.csv", [(text, spell(labels)) for text, labels in wrong])
        names = ["0", "1", "2"] if layout == "vectors" else NAMES
    before, _ = read("old.csv", **flags)
    model = textfs.train("old.csv", **QUICK, **flags)
    separator = model.layout.label_separator or "|"
    row = {"id": "old.csv:2", "text": TEXTS[0], "label": separator.join(names[:2]), "predicted": "", "margin": 1}
    write_records([row, row | {"text": TEXTS[1], "label": ""}], "csv", Path("errors.csv"))
    mended = {TEXTS[0]: ["+".join(sorted(names[:2]))], TEXTS[1]: [""]}
    assert read("old.csv", "errors.csv", **flags) == (before | mended, 2)
