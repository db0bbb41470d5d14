"""Labels that are joined in one cell, and class names that only look so."""

import csv
import re
from pathlib import Path

import pytest

import textfs
from textfs.errors import CorpusError

PLAIN = (Path(__file__).parent / "cases" / "plain.csv").read_text(encoding="utf-8")
TEXTS = [row["text"] for row in csv.DictReader(PLAIN.splitlines())]
QUICK = {"selector": "none", "jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore:Classes with under")


@pytest.fixture
def table(tmp_path):
    def write(cells):
        with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(TEXTS, cells * 36, strict=False)])
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize("separator", ["|", " | ", ",", ", ", "，", ";", "；", "、", "/", "+", " ", "\n"])
def test_clear_sets_need_no_flag(table, separator):
    path = table([separator.join(labels) for labels in ("甲", "乙", "丙", "甲乙", "丙乙", "甲丙", "甲丁")])
    model = textfs.train(path, **QUICK)
    assert (set(model.labels), model.layout.label_sets) == (set("甲乙丙丁"), True)
    assert set(textfs.evaluate(model, path, jobs=1).labels) == set("甲乙丙丁")


def test_joined_names_keep_their_own_separators(table):
    names = ["财经/交易-出售/收购", "财经/交易-上市", "Arts and crafts"]
    assert set(textfs.train(table([*names, "|".join(names[:2])]), **QUICK).labels) == set(names)


@pytest.mark.parametrize(
    "names",
    [
        ["财经/交易-出售", "财经/交易-上市", "C3-Art", "Arts and crafts", "Arts"],
        ["体育", "体育|足球", "体育|篮球", "娱乐|电影"],
        ["C", "C++", "C#", "换\n行", "Food, drink", "Computer Science", "Science Fiction"],
    ],
)
def test_a_name_may_hold_a_separator(table, names):
    model = textfs.train(table(names), **QUICK)
    assert (set(model.labels), model.layout.label_sets) == (set(names), False)


@pytest.mark.parametrize(
    "cells",
    [
        ["甲", "乙", "甲/乙"],
        ["甲|乙", "乙|丙", "甲|丙"],
        ["甲"] * 18 + ["乙"] * 17 + ["甲\n乙"],
        ["甲", "乙", "甲,乙", "丙,丁"],
    ],
)
def test_doubtful_cells_are_refused_and_both_remedies_work(cli, table, tmp_path, cells):
    path, output = table(cells), tmp_path / "m"
    as_sets, as_classes = re.findall(r'--label-separator "?([^".]+)', cli("train", path, "-o", output).error())
    assert set(textfs.train(path, label_separator=as_sets, **QUICK).labels) <= set("甲乙丙丁")
    assert set(textfs.train(path, label_separator=as_classes, output=output, **QUICK).labels) == set(cells)
    assert set(textfs.train(path, like=output, jobs=1).labels) == set(cells)
    assert set(textfs.evaluate(output, path, jobs=1).labels) == set(cells)


def test_none_keeps_even_clear_sets_whole(table):
    model = textfs.train(table(["甲", "乙", "甲|乙"]), label_separator="none", **QUICK)
    assert (set(model.labels), model.layout.label_sets) == ({"甲", "乙", "甲|乙"}, False)


def test_none_never_joins_the_labels_of_a_set(table):
    model = textfs.train(table(['["甲"]', '["乙"]', '["甲", "乙"]', '["甲,乙"]']), label_separator="none", **QUICK)
    assert (set(model.labels), model.layout.label_separator) == ({"甲", "乙", "甲,乙"}, None)


def test_two_ways_of_joining_are_refused(table):
    with pytest.raises(CorpusError, match="join them all in the same way"):
        textfs.train(table(["甲", "乙", "甲,乙", "甲，乙"]), **QUICK)
