import csv
import json
import random
import re

import numpy as np
import pytest
from typer.testing import CliRunner

from textfs.cli.app import app
from textfs.corpus import open_corpus
from textfs.experiments.audit import advise, audit_corpus
from textfs.settings import RunSettings, TextSettings
from textfs.text import near_copies
from textfs.text.noise import drop_pattern
from textfs.text.normalization import word_points

RUN = RunSettings(jobs=1, cache=False)


def noise(seed, length=300):
    generator = random.Random(seed)
    return "".join(chr(generator.randrange(0x4E00, 0x9000)) for _ in range(length))


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *rows])
    return path


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def audit(train, test=None, run=RUN, **text):
    return audit_corpus(open_corpus(train), test and open_corpus(test), TextSettings(**text), run)


def topics(found):
    return {each.topic for each in advise(found)}


@pytest.fixture(scope="module")
def sample_rows(sample):
    return [(each.label, " ".join(each.content.decode().split())) for each in open_corpus(sample / "train")]


@pytest.fixture
def faulty(tmp_path):
    write_files(
        tmp_path,
        {
            "train/体育/gbk.txt": "球队昨晚\r\n赢得决赛。\r\n".encode("gbk"),
            "train/体育/long.txt": noise(1),
            "train/体育/long_edited.txt": noise(1)[:150] + "改" + noise(1)[150:],
            "train/体育/empty.txt": "",
            "train/财经/same.txt": "球队昨晚赢得决赛",
            "train/财经/cut.txt": "央行宣布再次降息".encode("gbk")[:-1],
            "train/财经/report.pdf": b"%PDF-1.7",
            "test/体育/seen.txt": "球队昨晚赢得决赛\n",
            "test/体育/close.txt": noise(1)[:-5],
            "test/体育/blank.txt": " \n",
            "test/军事/new.txt": noise(2),
            "test/军事/new_again.txt": noise(2),
        },
    )
    return tmp_path


def test_each_fault_is_named_and_advised_on(faulty):
    found = audit(faulty / "train", faulty / "test")

    def names(ids):
        return [re.split(r"[\\/]", each)[-1].removesuffix(".txt") for each in ids]

    train, overlap = found.train, found.overlap
    assert (train.summary.documents, train.distinct) == (6, 4)
    assert {label: (size.documents, size.distinct) for label, size in train.classes.items()} == {
        "体育": (4, 3),
        "财经": (2, 2),
    }
    assert train.summary.encodings == {"gb18030": 2, "utf-8": 3, "ascii": 1}
    assert names(train.summary.damaged + train.summary.empty + found.test.summary.empty) == ["cut", "empty", "blank"]
    assert names(each.id for each in train.summary.skipped) == ["report.pdf"]
    assert list(map(names, train.duplicates + found.test.duplicates)) == [["gbk", "same"], ["new", "new_again"]]
    assert [names(each.id for each in group) for group in found.near_duplicates] == [["long", "long_edited"]]
    assert [[each.label for each in group] for group in found.label_conflicts] == [["体育", "财经", "体育"]]
    assert [names([leak.test, leak.train]) for leak in overlap.copies] == [["seen", "gbk"]]
    assert [names([leak.test, leak.train]) for leak in overlap.near_copies] == [["close", "long"]]
    assert (overlap.documents, overlap.unseen, overlap.unknown_labels) == (1, 2, ["军事"])
    assert topics(found) == {
        *("unknown_labels", "label_conflicts", "tiny_classes", "overlap", "near_overlap", "duplicates"),
        *("test_duplicates", "near_duplicates", "damaged", "empty", "skipped", "encodings"),
    }


def test_a_clean_corpus_has_no_findings(sample):
    found = audit(sample / "train", sample / "test")
    assert advise(found) == []
    assert found.cross_validation.accuracy > 0.7


@pytest.mark.parametrize(
    "rows",
    [[("甲", "足球")], [("甲", ""), ("乙", "！")], [(label, f"{n}{ord(label)}") for label in "甲乙" for n in range(4)]],
)
def test_a_corpus_that_cannot_be_learned_is_still_audited(tmp_path, rows):
    found = audit(write_table(tmp_path / "a.csv", rows))
    assert (found.train.summary.documents, found.cross_validation) == (len(rows), None)
    assert ("too_few_classes" in topics(found)) == (len(rows) < 3)


def test_a_class_is_tiny_outright_or_beside_the_largest(tmp_path):
    sizes = {"large": 400, "middle": 20, "rare": 19}
    rows = [(label, noise(f"{label}{n}", 8)) for label, size in sizes.items() for n in range(size)]
    assert audit(write_table(tmp_path / "a.csv", rows)).tiny_classes == ["rare"]
    assert audit(write_table(tmp_path / "b.csv", rows[-29:-10])).tiny_classes == ["rare"]


def test_wrong_labels_are_the_suspects_whatever_the_order(tmp_path):
    generator = random.Random(0)
    words = {label: [f"{label}{letter}" for letter in "abcdefghijklmnopqrst"] for label in ("x", "y", "z")}
    rows = [(label, " ".join(generator.sample(words[label], 10))) for label in words for _ in range(60)]
    rows[3], rows[100] = ("y", rows[3][1]), ("z", rows[100][1])
    found = audit(write_table(tmp_path / "a.csv", rows)).cross_validation
    assert {(each.id.rsplit(":")[-1], each.label, each.predicted) for each in found.suspects} == {
        ("5", "y", "x"),
        ("102", "z", "y"),
    }
    again = audit(write_table(tmp_path / "b.csv", rows[::-1])).cross_validation
    assert [each.margin for each in again.suspects] == [each.margin for each in found.suspects]


def test_copies_do_not_make_random_labels_look_learnable(tmp_path, sample_rows):
    generator = random.Random(0)
    rows = [(generator.choice("ab"), text) for _, text in sample_rows]
    validation = audit(write_table(tmp_path / "a.csv", rows * 3)).cross_validation
    assert validation.documents == len(rows)
    assert validation.accuracy < 0.62


def test_repeated_lines_are_found_and_the_suggested_pattern_drops_them(tmp_path, sample_rows):
    rows = [
        (label, f"【 文献号 】1-{n}\r\n{text}\r\n" + f"\u3000体育周报 (第{n}期)\r\n" * (label == "体育"))
        for n, (label, text) in enumerate(sample_rows)
    ]
    path = write_table(tmp_path / "a.csv", rows)
    header, footer = lines = audit(path).repeated_lines
    assert (header.line, header.documents) == ("【 文献号 】…", len(rows))
    assert (footer.line, footer.documents, footer.label, footer.share) == ("体育周报 (第0期)", 30, "体育", 1.0)
    pattern = drop_pattern(lines)
    assert not any(re.search(pattern, text) for _, text in sample_rows)
    assert audit(path, drop_lines=pattern).repeated_lines == []


@pytest.mark.parametrize("length", [40, 400, 20_000])
def test_sketches_estimate_the_share_of_common_text(length):
    def runs(text):
        return {text[at : at + near_copies.SHINGLE] for at in range(len(text) - near_copies.SHINGLE + 1)}

    texts = [noise(0, length)[:kept] + noise(1, length - kept) for kept in range(0, length + 1, length // 8)]
    sketches = np.array(list(map(near_copies.sketch, map(word_points, texts))))
    exact = [len(runs(text) & runs(texts[-1])) / len(runs(text) | runs(texts[-1])) for text in texts]
    assert near_copies.similarities(sketches, sketches[[-1] * len(texts)]) == pytest.approx(exact, abs=0.15)


def test_clusters_join_edited_texts_and_no_others():
    header = noise("header", 150)
    originals = [header + noise(seed) for seed in range(100)]
    texts = [*originals, *(text[:200] + "改" + text[201:] for text in originals), "短", "小"]
    groups = near_copies.cluster(np.array(list(map(near_copies.sketch, map(word_points, texts)))))
    assert (groups[:100] == groups[100:200]).all()
    assert len(set(groups)) == 102


def run_command(*arguments):
    result = CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_command_finds_the_split_and_prints_json(faulty):
    found = json.loads(run_command(faulty, "--json"))
    assert (found["train"]["distinct"], found["test"]["documents"], found["overlap"]["documents"]) == (4, 5, 1)
    assert found["advice"][0].keys() == {"topic", "finding", "action"}


def test_the_report_ends_with_advice_and_keeps_labels_as_text(tmp_path):
    rows = [("\x1b[31m[bold]", "足球"), *[("财经", f"银行{n // 2}") for n in range(24)]]
    path = write_table(tmp_path / "a.csv", rows)
    report, whole = run_command(path), run_command(path, "-v")
    assert "\x1b" not in report
    assert r"\u001b[31m[bold]" in report
    assert "12 duplicates in training" in report.split("What to do")[1]
    assert (f"{path}:26" in report, f"{path}:26" in whole) == (False, True)


def test_fudan_has_its_known_faults(public_corpora):
    found = audit(public_corpora / "fudan" / "train", public_corpora / "fudan" / "answer", RunSettings(cache=False))
    assert (found.train.distinct, found.overlap.documents, len(found.test.summary.damaged)) == (8330, 2568, 103)
    assert len(found.label_conflicts) == 7
    assert "【 文献号 】…" in [each.line for each in found.repeated_lines]
