"""The paper's pipeline and table with any selector, and the terms that each row kept."""

import csv

import numpy as np
import pytest

import textfs
from textfs.errors import SettingsError
from textfs.selection import information_gain

BRIEF = ["igsca.iterations=2", "igisca-paper.iterations=2"]


def test_train_swaps_only_the_selector(sample):
    usual = textfs.train(sample / "test", textbook=True, terms=20, param="iterations=2")
    model = textfs.train(sample / "test", textbook=True, selector="fsa-dfi-paper", pool=200, terms=20)
    stages = [(each["method"], each["terms"]) for each in model.describe()["stages"]]
    assert stages[1:] == [("ig", 200), ("fsa-dfi-paper", 20), ("nb", 20)]
    assert model.text == usual.text


@pytest.fixture(scope="module")
def table(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("textbook")
    files = {"output": folder / "table.tex", "vocabularies": folder / "terms.csv"}
    asked = {"selectors": "fsa-dfi-paper", "terms": [40, 100], "param": BRIEF}
    return folder, textfs.compare(sample, textbook=True, jobs=1, **asked, **files)


def test_the_table_has_the_papers_rows_and_those_added(table):
    names = "ig", "mi", "chi2", "igsca", "igisca-paper", "fsa-dfi-paper"
    methods = [("none", None), *((name, size) for name in names for size in (40, 100))]
    found = [(row["selector"], row["terms_asked"], row["classifier"]) for row in table[1].rows]
    assert found == [(*method, classifier) for method in methods for classifier in ("nb", "knn")]
    assert sum(sentence.startswith("At ") for sentence in table[1].verdict()) == 4


def test_a_row_is_the_model_that_train_makes(table, sample):
    asked = {"textbook": True, "classifier": "knn", "pool": 100, "param": "iterations=2"}
    model = textfs.train(sample / "train", **asked)
    wanted = "igisca-paper", "knn", 100
    kept = [row["term"] for row in table[1].vocabularies() if tuple(row.values())[:3] == wanted]
    assert kept == model.terms


def test_latex_shows_the_terms_kept(table):
    folder, result = table
    row = next(row for row in result.rows if row["selector"] == "igisca-paper" and row["terms_asked"] == 100)
    assert row["terms"] < 100
    assert f"igisca-paper & nb & 100 & {row['terms']} &" in (folder / "table.tex").read_text(encoding="utf-8")


def test_vocabularies_hold_each_kept_term_with_its_score(table, sample):
    folder, result = table
    rows = list(csv.DictReader((folder / "terms.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert list(rows[0]) == ["selector", "classifier", "terms_asked", "split", "rank", "term", "score"]
    assert len(rows) == sum(row["terms"] for row in result.rows)
    own = [row for row in rows if (row["selector"], row["classifier"], row["terms_asked"]) == ("ig", "nb", "40")]
    assert [int(row["rank"]) for row in own] == list(range(1, 41))
    data = textfs.vectorize(sample / "train", features="words", stopwords=["hit"])
    gains = dict(zip(data.terms, information_gain(data.X, np.unique(data.y, return_inverse=True)[1]), strict=True))
    assert [float(row["score"]) for row in own] == pytest.approx([gains[row["term"]] for row in own])


def test_vocabularies_of_several_corpora_and_folds(sample):
    corpora = [sample / "train", sample / "test"]
    result = textfs.compare(corpora, selectors="ig", terms=5, classifiers="nb", folds=2, features="words", jobs=1)
    places = [(row["corpus"], row["split"]) for row in result.vocabularies() if row["selector"] == "ig"]
    assert places == [(corpus, split) for corpus in ("train", "test") for split in (1, 2) for _ in range(5)]


def test_a_pool_alone_is_the_size(sample):
    rows = textfs.compare(sample, textbook=True, pool=30, classifiers="nb", param=BRIEF, jobs=1).rows
    assert [row["terms_asked"] for row in rows] == [None] + [30] * 5


@pytest.mark.parametrize("option", [{"classifiers": "nb,svm"}, {"features": "chars"}, {"stopwords": "none"}])
def test_the_rest_of_the_pipeline_is_fixed(option):
    with pytest.raises(SettingsError, match="--textbook"):
        textfs.compare("missing", textbook=True, **option)
