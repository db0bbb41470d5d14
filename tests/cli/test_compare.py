import csv
import json

import pytest


@pytest.fixture
def compare(cli, sample, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path / "cache"))

    def run(*options, selectors="chi2", terms="20,60"):
        return cli("compare", sample, "--selectors", selectors, "--terms", terms, "--jobs", 1, *options)

    return run


def test_json_has_a_row_for_each_combination_after_the_baselines(compare):
    rows = compare("--classifiers", "nb,knn", "--json").json()
    sized = [("none", None), ("ig", 20), ("ig", 60), ("chi2", 20), ("chi2", 60)]
    assert [(row["selector"], row["terms_asked"], row["classifier"]) for row in rows] == [
        (*pair, classifier) for pair in sized for classifier in ("nb", "knn")
    ]
    assert [row["baseline"] for row in rows] == [True] * 6 + [False] * 4
    assert rows[0]["terms"] > 1000
    for row in rows:
        assert (row["scored_on"], row["documents"]) == ("unseen", 60)
        assert all(0 < row[key] <= 1 and (row[f"{key}_std"] > 0) == (row[key] < 1) for key in ("accuracy", "macro_f1"))
        assert "seconds" in row


def test_the_table_says_what_its_scores_are_of(compare):
    row = compare("--json").json()[-1]
    table = compare().out
    assert f"{100 * row['accuracy']:.1f} ± {100 * row['accuracy_std']:.1f}" in table.splitlines()[5]
    assert "all: accuracy" in table
    assert "60 unseen test documents" in table
    folded = compare("--folds", 3).out
    assert "3 folds of 180" in folded
    assert "all: accuracy" not in folded


def test_files_take_their_format_from_their_name(compare, tmp_path):
    rows = compare("--json").json()
    for name in ("rows.json", "rows.csv"):
        assert compare("-o", tmp_path / name).out == ""
    assert json.loads((tmp_path / "rows.json").read_text(encoding="utf-8")) == rows
    written = (tmp_path / "rows.csv").read_text(encoding="utf-8")
    assert written == "\ufeff" + compare("--format", "csv").out
    assert [float(line["macro_f1"]) for line in csv.DictReader(written.splitlines())] == [r["macro_f1"] for r in rows]


def test_it_says_how_to_resume_and_how_much_it_reused(compare, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    assert "Reused" not in compare().err
    with monkeypatch.context() as patch:
        patch.setattr("textfs.experiments.cells.run_trials", interrupt)
        stopped = compare(terms="20,60,90")
    assert stopped.status != 0
    assert "run the same command to resume" in stopped.err
    assert "Reused 5 of 7 cells" in compare(terms="20,60,90").err
    assert "Reused" not in compare("--no-cache").err


def test_wrapped_selectors_are_named_apart_from_the_baseline(compare):
    lines = compare("--ensemble", 2, "--sample-weights", selectors="ig", terms=20).out.splitlines()
    assert [line.split("  ")[0] for line in lines[1:4]] == ["none", "ig", "ig +weights +ensemble 2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--selectors", "ig,best"], "choose from none, df"),
        (["--classifiers", "nb,tree"], "choose from weighted-nb, nb, knn, svm"),
        (["--terms", "10,many"], "whole numbers"),
        (["--terms", "0"], "at least 1"),
        (["--folds", "1"], "at least 2"),
        (["--folds", "3", "--test", "other"], "give one of them"),
        (["--selectors", "fsa-dfi", "--param", "fsa-dfi.learner=oak"], "Unknown learner 'oak'"),
        (["--json", "--format", "csv"], "disagree"),
        (["-o", "same.html", "--report", "same.html"], "its own name"),
    ],
)
def test_wrong_usage_is_refused_before_reading(cli, options, message):
    assert message in cli("compare", "missing", *options).error(2)


def test_results_never_replace_a_part_of_the_corpus(cli, tmp_path):
    for name in ("train.csv", "test.csv"):
        (tmp_path / name).write_text("label,text\n甲,猫\n乙,狗\n", encoding="utf-8")
    assert "destroy an input" in cli("compare", tmp_path, "-o", tmp_path / "test.csv").error(2)
