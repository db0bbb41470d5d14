"""The answers of classify are no labels."""

import csv
from pathlib import Path

import pytest

import textfs
from textfs.errors import CorpusError

PLAIN = Path(__file__).parent / "cases" / "plain.csv"
PAIRS = [(row["text"], row["label"]) for row in csv.DictReader(PLAIN.read_text(encoding="utf-8").splitlines())]
EVEN = dict.fromkeys(["餐饮", "物流", "网络"], 12)
QUICK = {"selector": "none", "jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")


def write(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def rows_of(path):
    return list(csv.reader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return textfs.train(PLAIN, output=tmp_path_factory.mktemp("guesses") / "model.textfs", **QUICK).path


@pytest.fixture(autouse=True)
def pile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [first[:7] + second[4:] for (first, _), (second, _) in zip(PAIRS, PAIRS[3:], strict=False)]
    return write("pile/monday/new.csv", [("留言", "id"), *((text, number) for number, text in enumerate(texts))])


@pytest.mark.parametrize("flags", [(), ("--explain", "--top", "2", "--threshold", "0.6"), ("--only", "物流")])
@pytest.mark.parametrize("output", ["a.csv", "a.tsv", "a.jsonl", "a.jsonl.gz", "a.xlsx", "a.parquet", "out/"])
def test_answers_are_refused_but_serve_as_a_pile(cli, model, output, flags):
    assert cli("classify", model, "pile", "-o", output, "--jobs", "1", *flags).status == 0
    with pytest.raises(CorpusError, match=r"written by classify.*--label-column.*--unlabelled"):
        textfs.train(output, **QUICK)
    assert textfs.train(PLAIN, unlabelled=output, **QUICK).describe()["classes"] == EVEN


@pytest.mark.parametrize(
    "command",
    [
        "train PLAIN a.csv -o m",
        "train PLAIN --test a.csv -o m",
        "train a.csv --like MODEL -o m",
        "evaluate MODEL a.csv",
        "audit a.csv",
        "compare a.csv",
        "stability a.csv",
    ],
)
def test_every_command_that_reads_labels_refuses(cli, model, pile, command):
    textfs.classify(model, pile, output="a.csv")
    words = [{"MODEL": model, "PLAIN": PLAIN}.get(word, word) for word in command.split()]
    assert "a.csv was written by classify" in cli(*words).error()


def test_diff_gives_no_score_on_answers(model, pile):
    textfs.classify(model, pile, output="a.csv")
    difference = textfs.diff(model, model, "a.csv", jobs=1)
    assert difference.to_dict()["scores"] is None
    assert "written by classify" in str(difference)


def test_answers_are_refused_in_memory(model, pile):
    with pytest.raises(CorpusError, match="written by classify"):
        textfs.train(textfs.classify(model, pile).records(), **QUICK)


@pytest.mark.parametrize("output", ["a.csv", "a.jsonl"])
def test_answers_without_texts_say_so(model, output):
    textfs.classify(model, [text for text, _ in PAIRS], output=output)
    with pytest.raises(CorpusError, match=r"written by classify.*holds no texts"):
        textfs.train(output, **QUICK)


def test_a_column_of_checked_labels_trains_alone_and_after_another_table(model, pile):
    textfs.classify(model, pile, output="a.csv", explain=True)
    header, *rows = rows_of("a.csv")
    checked = ["复核", *"甲乙" * 5, *[""] * (len(rows) - 10)]
    write("a.csv", [[*row[:3], cell, *row[3:]] for row, cell in zip([header, *rows], checked, strict=True)])
    with pytest.raises(CorpusError, match="written by classify"):
        textfs.train("a.csv", **QUICK)
    assert textfs.train("a.csv", label_column="复核", **QUICK).describe()["classes"] == {"甲": 5, "乙": 5}
    both = textfs.train([PLAIN, "a.csv"], label_column="复核", **QUICK)
    assert both.describe()["classes"] == EVEN | {"甲": 5, "乙": 5}


def test_labels_that_were_checked_in_place_can_be_named(model, pile):
    textfs.classify(model, pile, output="a.csv")
    assert set(textfs.train("a.csv", label_column="label", **QUICK).labels) == set(EVEN)


def test_the_users_own_labels_pass_through_classify(model):
    write("own.csv", [("text", "label", "score"), *((text, f"真{label}", 0.5) for text, label in PAIRS)])
    for output, flags in (("a.csv", {}), ("a.jsonl", {"label_column": "input_label"})):
        textfs.classify(model, "own.csv", output=output)
        assert set(textfs.train(output, **QUICK, **flags).labels) == {f"真{label}" for label in EVEN}
    with pytest.raises(CorpusError, match="written by classify"):
        textfs.train("a.jsonl", **QUICK)


def test_answers_are_known_after_a_spreadsheet_has_touched_them(model, pile):
    textfs.classify(model, pile, output="a.csv")
    header, *rows = rows_of("a.csv")
    rows[0][header.index("score")] = "n/a"
    write("a.csv", [row[::-1] for row in ([name.title() for name in header], *rows)])
    with pytest.raises(CorpusError, match="written by classify"):
        textfs.train("a.csv", **QUICK)


def test_answers_to_answers_are_refused(model, pile):
    textfs.classify(model, pile, output="a.csv")
    textfs.classify(model, "a.csv", output="b.csv")
    with pytest.raises(CorpusError, match="written by classify"):
        textfs.train("b.csv", **QUICK)


@pytest.mark.parametrize(
    "own",
    [
        {"score": 5},
        {"score": 0.9},
        {"score": 4, "reason": ""},
        {"score": 1, "reason": ""},
        {"score": 0.5, "reason": "慢"},
    ],
)
def test_a_table_of_reviews_is_not_refused(own):
    write("a.csv", [("text", "label", *own), *((*pair, *own.values()) for pair in PAIRS)])
    assert textfs.train("a.csv", **QUICK).describe()["classes"] == EVEN


def test_a_filled_table_of_suggest_is_not_refused_even_if_it_came_from_answers(cli, model, pile):
    textfs.classify(model, pile, output="a.csv")
    assert cli("suggest", "a.csv", "--model", model, "-n", "10", "-o", "next.csv", "--jobs", "1").status == 0
    header, *rows = rows_of("next.csv")
    for row, label in zip(rows, "甲乙" * 5, strict=True):
        row[header.index("label")] = label
    assert textfs.train(write("next.csv", [header, *rows]), **QUICK).describe()["classes"] == {"甲": 5, "乙": 5}


def test_answers_beside_a_training_part_are_left_out(model, pile):
    write("corpus/train.csv", [("text", "label"), *PAIRS])
    textfs.classify(model, pile, output="corpus/monday.csv")
    reading = textfs.train("corpus", **QUICK).reading
    assert reading.documents == 36
    assert "monday.csv (written by classify)" in " ".join(reading.notes)
