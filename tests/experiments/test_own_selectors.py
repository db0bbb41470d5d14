"""A researcher's own selector, from its code to a table and a figure."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, SelectPercentile, VarianceThreshold, chi2
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import textfs
from textfs.errors import SettingsError
from textfs.selection import SELECTORS, InformationGain, information_gain, make_selector
from textfs.selection.own import SelectorAdapter

QUICK = {"terms": 40, "classifiers": "nb", "features": "words"}
MODULE = """
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
import helper

class Mine(SelectorMixin, BaseEstimator):
    def __init__(self, power=1):
        self.power = power
    def fit(self, X, y):
        self.scores_ = helper.score(X, y) * self.power
        return self
    def _get_support_mask(self):
        return self.scores_ == self.scores_
"""
HELPER = "from textfs.selection import information_gain\ndef score(X, y): return {}information_gain(X, y)"


def finished(process):
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return out


def test_the_pages_commands_run(cli, sample, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "own-selector.md").read_text(encoding="utf-8")
    (tmp_path / "my_selector.py").write_text(re.findall(r"```python\n(.*?)```", page, re.S)[0], encoding="utf-8")
    shutil.copytree(sample, tmp_path / "corpora" / "sample")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.S)).splitlines():
        done = cli(*shlex.split(line)[1:], "--jobs", 1)
        assert done.status == 0, done.err
    assert r"my\_selector:lead" in (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert (tmp_path / "sizes.pdf").read_bytes().startswith(b"%PDF")
    (tmp_path / "my_selector.py").unlink()
    del sys.modules["my_selector"]
    assert textfs.evaluate(tmp_path / "lead.textfs", sample / "test").accuracy > 0.6
    with pytest.raises(SettingsError, match="--selector again"):
        textfs.train(sample, like=tmp_path / "lead.textfs")


def test_an_edit_counts_even_in_a_helper_module(spawn, sample, tmp_path):
    (tmp_path / "mine.py").write_text(MODULE, encoding="utf-8")
    command = "compare", sample, "--selectors", "mine:Mine", "--terms", 40, "--classifiers", "nb", "--format", "csv"
    accuracies = []
    for sign, extra in (
        ("+", ("--jobs", 1)),
        ("-", ("--jobs", 2)),
        ("-", ("--jobs", 1, "--param", "mine:Mine.power=-1")),
    ):
        (tmp_path / "helper.py").write_text(HELPER.format(sign), encoding="utf-8")
        _, _, ig, own = finished(spawn(*command, *extra, cwd=tmp_path)).splitlines()
        accuracies.append(float(own.split(",")[4]))
    assert accuracies[0] == accuracies[2] == float(ig.split(",")[4]) > accuracies[1] + 0.2


def test_objects_and_added_names_work_in_workers_and_a_copy_is_no_different(sample, monkeypatch):
    class Renamed(InformationGain):
        pass

    monkeypatch.setitem(SELECTORS, "added", Renamed)
    selectors = ["added", Renamed(), lambda X, y: information_gain(X, y), lambda X, y: -information_gain(X, y), chi2]
    rows = textfs.compare(sample, selectors=selectors, folds=3, jobs=2, **QUICK).rows[1:]
    assert [row["selector"] for row in rows] == ["ig", "added", "Renamed", "<lambda>", "<lambda> #4", "chi2 (own)"]
    assert len({(*row["split_accuracies"], row["p_value"]) for row in rows[:4]}) == 1
    assert rows[4]["p_value"] < 0.05


@pytest.mark.parametrize(
    ("source", "reference"),
    [
        (chi2, SelectKBest(chi2, k=12)),
        (SelectKBest(chi2), SelectKBest(chi2, k=12)),
        (SelectPercentile(chi2, percentile=50), SelectKBest(chi2, k=12)),
        (RFE(LinearSVC(), step=0.3), RFE(LinearSVC(random_state=0), n_features_to_select=12, step=0.3)),
        (SelectFromModel(LinearSVC()), SelectFromModel(LinearSVC(random_state=0), max_features=12)),
    ],
)
def test_scikit_learns_selectors_keep_what_they_would_alone(source, reference):
    rng = np.random.default_rng(0)
    X, y = rng.random((60, 40)), rng.integers(3, size=60)
    assert np.array_equal(make_selector(source, k=12).fit(X, y).get_support(), reference.fit(X, y).get_support())


def test_the_adapter_passes_the_estimator_checks():
    check_estimator(SelectorAdapter(VarianceThreshold(), k=2), on_skip=None)


def test_without_a_size_an_instance_keeps_its_own(sample):
    assert len(textfs.train(sample / "test", selector=SelectKBest(chi2, k=33), classifier="nb").terms) == 33


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("no_such_module:X", "Cannot import"),
        (LinearSVC(), "no selector"),
        (RFE, "needs arguments"),
        (lambda X, y: [1, 2], "2 scores"),
        (lambda X, y: 1 / 0, r"test_own_selectors.py, line \d+ \(ZeroDivisionError"),
    ],
)
def test_a_faulty_selector_is_named_with_its_cause(sample, selector, message):
    with pytest.raises(SettingsError, match=message):
        textfs.train(sample / "test", selector=selector)


@pytest.fixture(scope="module")
def several(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    corpora = [shutil.copytree(sample / part, folder / name) for part, name in (("train", "新闻_1%"), ("test", "a&b"))]
    selectors = {"[卡方]_&%#$^~{\\": "chi2", "worst": lambda X, y: -information_gain(X, y)}
    written = {"output": folder / "table.tex", "figure": folder / "figure.svg"}
    return folder, textfs.compare(corpora, selectors=selectors, folds=3, jobs=1, **QUICK, **written)


def test_several_corpora_get_mean_ranks_and_a_panel_each(several):
    folder, result = several
    assert [row["corpus"] for row in result.rows] == ["新闻_1%"] * 4 + ["a&b"] * 4
    assert list(result.rows[0])[-4:] == ["best", "verdict", "smallest_tie", "mean_rank"]
    assert result.mean_ranks[-1] == 4 and sum(result.mean_ranks) == 10
    assert "新闻_1%, nb" in (folder / "figure.svg").read_text(encoding="utf-8")
    lines = (folder / "table.tex").read_text(encoding="utf-8").splitlines()
    cells = [line.split(" & ")[3] for line in lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")]]
    for cell, row in zip(cells, result.rows, strict=False):
        assert ("textbf" in cell, "dagger" in cell) == (row["best"], not row["best"] and row["p_value"] >= 0.05)


@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs xelatex with ctex")
@pytest.mark.parametrize("name", ["table", "paper"])
def test_the_table_compiles_alone_and_in_a_paper(several, name):
    folder = several[0]
    paper = r"\documentclass{article}\usepackage{booktabs,ctex}\begin{document}\input{table}\typeout{on}\end{document}"
    (folder / "paper.tex").write_text(paper, encoding="utf-8")
    done = subprocess.run(
        ["xelatex", "-halt-on-error", name], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0 and (folder / f"{name}.pdf").exists(), done.stdout
    assert b"Missing character" not in (folder / f"{name}.log").read_bytes()
    assert (b"\non\n" in done.stdout) == (name == "paper")


def test_stability_varies_a_parameter_and_adds_noise(cli, sample):
    options = "--terms", 60, "--runs", 3, "--classifier", "nb", "--features", "words", "--jobs", 1, "--json"
    rows = cli("stability", sample, "--selectors", "mi,rfe", "--vary", "keep=0.2,0.5", "--noise", 3000, *options).json()
    found = {(row["selector"], row["varied"]): row for row in rows}
    assert [varied for _, varied in found] == ["data", "seed", "noise", "data", "seed", "keep", "noise"]
    assert found["rfe", "keep"]["runs"] == 2 and 0 < found["rfe", "keep"]["nogueira"] < 1
    assert found["rfe", "noise"]["nogueira"] < 1 and found["rfe", "data"]["noise_kept"] == 0
    assert 0 < found["rfe", "noise"]["noise_kept"] < 0.5
