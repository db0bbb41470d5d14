import re
import sys
from html.parser import HTMLParser

import matplotlib
import pytest

from textfs.experiments.comparison import compare
from textfs.report.comparison import comparison_report
from textfs.settings import RunSettings, TextSettings

HOSTILE = ["<script>alert(1)</script>", r"$\frac{$ & 财经", '"><img src=x>']


class Page(HTMLParser):
    """What a browser would make of a file: its tags, its pieces of text, and the cells of each table row."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts, self.rows, self._in_cell = [], [], [], [], False
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.texts.append(data.strip())
        if self._in_cell:
            self.rows[-1][-1] += data

    def require_self_contained(self):
        assert not {"script", "link", "img", "iframe"} & set(self.tags)
        assert not re.search(r"https?:|@import|url\((?!#)", self.source)
        ids = {f"#{value}" for name, value in self.attributes if name == "id"}
        assert {value for name, value in self.attributes if name.endswith(("href", "src"))} <= ids


def test_the_evaluation_page_shows_the_scores(cli, sample, tmp_path):
    model, path = tmp_path / "m.textfs", tmp_path / "报告.html"
    cli("train", sample / "train", "-o", model, "--terms", 60, "--param", "iterations=2", "--jobs", 1)
    finished = cli("evaluate", model, sample / "test", "--json", "--report", path, "--jobs", 1)
    scores, page = finished.json(), Page(path)
    page.require_self_contained()
    assert "Warning" not in finished.err
    assert f"{100 * scores['unseen']['macro_f1']:.1f}" in page.texts
    terms = cli("vocab", model, "--format", "jsonl").rows()
    terms.sort(key=lambda term: (term["kind"] == "chars", -term["weight"]))
    for label, own in scores["classes"].items():
        listed, matrix = (row for row in page.rows if row[0] == label)
        assert listed[1:5] == ["10", *(f"{100 * own[key]:.1f}" for key in ("precision", "recall", "f1"))]
        assert (
            listed[6].split() == " ".join([term["term"] for term in terms if term["votes_for"] == label][:10]).split()
        )
        assert [int(cell or 0) for cell in matrix[1:7]] == list(scores["confusion"][label].values())
        assert sum(int(cell or 0) for cell in matrix[1:]) == 10
    assert {"search fitness", "best n terms kept", "documents answered (%)"} <= set(page.texts)


def test_the_matrix_counts_answers_that_were_held_back(cli, model_files, sample, tmp_path):
    flags = "--min-familiarity", 0.9, "--json", "--report", tmp_path / "r.html"
    scores = cli("evaluate", model_files["nb"], sample / "test", *flags).json()
    rows = [row for row in Page(tmp_path / "r.html").rows if row[0] in scores["classes"]]
    assert sum(int(row[7] or 0) for row in rows[-6:]) == scores["unanswered"] > 0


def test_a_model_with_no_search_on_its_own_training_set(cli, model_files, sample, tmp_path):
    assert cli("evaluate", model_files["knn"], sample / "train", "--report", tmp_path / "r.html").status == 0
    page = Page(tmp_path / "r.html")
    assert "search fitness" not in page.texts
    assert "say nothing about new ones" in page.source


@pytest.mark.parametrize("command", ["evaluate", "compare", "stability"])
def test_labels_stay_text(cli, tmp_path, command):
    corpus, model, path = tmp_path / "data.tsv", tmp_path / "m.textfs", tmp_path / "r.html"
    labels = [*HOSTILE, "a\u202eb\x1b"]
    cells = ['"' + label.replace('"', '""') + '"' for label in labels]
    lines = [f"{cell}\t{word} {other}" for cell, word in zip(cells, "猫狗鸡牛", strict=True) for other in "山水田林河"]
    corpus.write_text("\n".join(["label\ttext", *lines]), encoding="utf-8")
    cli("train", corpus, "-o", model, "--selector", "ig")
    arguments = [model, corpus] if command == "evaluate" else [corpus, "--selectors", "ig", "--terms", "3,5"]
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):  # as a user's matplotlibrc may say
        finished = cli(command, *arguments, "--report", path, "--jobs", 1)
    assert finished.status == 0, finished.err
    assert "Glyph" not in finished.err
    page = Page(path)
    page.require_self_contained()
    assert {*HOSTILE, r"a\u202eb\u001b", "猫"} <= set(page.texts)
    assert "text" in page.tags


@pytest.mark.parametrize("classes", [2, 200])
def test_few_classes_and_many(tmp_path, classes):
    corpus = tmp_path / "data.csv"
    lines = [
        f"类{number},{chr(0x4E00 + number)} {other}" for number in range(classes) for other in ("山山", "水水", "田田")
    ]
    corpus.write_text("\n".join(["label,text", *lines]), encoding="utf-8")
    result = compare(corpus, "chi2", 150, folds=3, text=TextSettings(segmenter="whitespace"), run=RunSettings(jobs=1))
    for name in ("first.html", "second.html"):
        comparison_report(result, tmp_path / name)
    page = Page(tmp_path / "first.html")
    assert page.source == Page(tmp_path / "second.html").source
    assert {f"类{number}" for number in range(classes)} <= {row[0] for row in page.rows}
    assert len(page.source) < 250_000


def test_a_comparison_opens_with_its_verdict_and_gives_many_selectors_a_panel_each(sample, tmp_path):
    selectors = {HOSTILE[0]: "chi2", HOSTILE[1]: "df", "mi": "mi"}
    result = compare(sample, selectors, [5, 200], "nb", run=RunSettings(jobs=1))
    comparison_report(result, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    page.require_self_contained()
    assert page.texts.index(result.verdict()[0]) < page.texts.index("selector")
    shown = [(row[4].split()[0], row[6].split(",")[0]) for row in page.rows[1:10]]
    assert sorted(shown) == sorted((f"{100 * row['accuracy']:.1f}", row["verdict"]) for row in result.rows)
    assert (shown[0][1], shown[-1][1], page.attributes.count(("class", "best"))) == ("best", "worse", 2)  # row and dot
    panels = [value for name, value in page.attributes if name == "aria-label"]
    assert panels == ["ig", *selectors] * 2


@pytest.mark.parametrize("command", [["evaluate", "missing.textfs"], ["compare"], ["stability"]])
def test_the_extra_and_the_destination_are_checked_first(cli, tmp_path, monkeypatch, command):
    assert "does not exist. Create it" in cli(*command, "missing", "--report", tmp_path / "no" / "r.html").error()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert '"report" extra' in cli(*command, "missing", "--report", tmp_path / "r.html").error()


def test_a_report_never_replaces_the_model(cli, model_files, sample):
    assert "destroy an input" in cli(
        "evaluate", model_files["nb"], sample / "test", "--report", model_files["nb"]
    ).error(2)
