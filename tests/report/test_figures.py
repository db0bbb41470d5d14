"""The charts as figures for print. An SVG keeps its words as text, so they can be read back."""

import xml.etree.ElementTree as ET

import matplotlib.font_manager
import pytest

import textfs
from textfs.errors import TextfsWarning

QUICK = {"classifiers": "nb", "features": "words", "jobs": 1}


def words(path):
    return [each.text.strip() for each in ET.parse(path).iterfind(".//{*}text")]


def test_compare_draws_each_chart_with_its_axes_and_legend(sample, tmp_path):
    selectors = ["mi", "chi2", "df", "igisca"]
    result = textfs.compare(sample, selectors=selectors, terms=[10, 60], figure=tmp_path / "f.svg", **QUICK)
    assert [path.name for path in result.figures] == ["f.svg", "f-macro-f1.svg", "f-convergence.svg", "f-confusion.svg"]
    sizes, _, convergence, confusion = map(words, result.figures)
    assert sizes.count("accuracy (%)") == 1  # one panel, however many selectors
    assert {"terms kept", "ig", *selectors, f"no selection, {result.rows[0]['terms']:,} terms"} <= set(sizes)
    assert {"iteration", "igisca, 60 terms"} <= set(convergence)
    assert {"true class", "predicted class", "体育"} <= set(confusion)
    cells = confusion[confusion.index("true class") + 1 : confusion.index("true class") + 37]
    cells = cells[: next(place for place, cell in enumerate(cells) if not cell.isdigit())]
    assert sum(map(int, cells)) == result.rows[0]["documents"]


def test_without_a_chinese_font_the_classes_are_numbered(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(matplotlib.font_manager.fontManager, "get_font_names", lambda: ["DejaVu Sans"])
    with pytest.warns(TextfsWarning, match="1 is 体育") as heard:
        result = textfs.compare(sample, selectors="ig", terms=20, figure=tmp_path / "f.pdf", **QUICK)
    assert not any("Glyph" in str(each.message) for each in heard)
    assert [path.name for path in result.figures] == ["f.pdf", "f-macro-f1.pdf", "f-confusion.pdf"]


def test_label_sets_have_no_confusion_matrix(tmp_path):
    texts, labels = ["cat dog", "cat fish", "bird sky", "bird tree"], [["a", "b"], ["a"], ["c"], ["b", "c"]]
    texts = [f"{text} {word}" for word in ("one", "two", "six") for text in texts]
    result = textfs.compare(texts, labels * 3, selectors="ig", terms=3, folds=2, jobs=1, figure=tmp_path / "f.svg")
    assert [path.name for path in result.figures] == ["f.svg", "f-macro-f1.svg"]
