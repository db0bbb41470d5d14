"""The page and the figures of `textfs compare`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.experiments.comparison import Comparison
from textfs.report.charts import MEASURES, Chart, convergence_charts, size_chart, size_charts
from textfs.report.figures import Figures, confusions
from textfs.report.pages import run_name, series_details, write_page

_REACH = 0.15  # an axis that went further below the best would hide the gaps that matter


def comparison_report(comparison: Comparison, path: str | Path, title: str = "") -> None:
    """Write the verdict, the table, its charts, and the classes as the best row saw them."""
    sizes, searches = [], []
    fold = ", first fold" if len(comparison.data.splits) > 1 else ""
    for classifier, rows in _rows_by_classifier(comparison).items():
        sizes += size_charts(rows)
        searches += _convergence(f"Convergence of the search: {classifier}{fold}", rows)
    rows = sorted(comparison.named_rows(), key=lambda row: (not row["best"], -row["accuracy"]))
    write_page(
        path,
        "comparison.html",
        title=title,
        verdict=comparison.verdict(),
        rows=rows,
        scale=_scale(rows),
        best=rows[0],
        explanation=comparison.explanation(),
        charts=sizes + searches,
        details=series_details(rows[0]["series"]),
    )


def comparison_figures(comparisons: Mapping[str, Comparison]) -> Figures:
    """A panel for each corpus and classifier, and the confusions of each corpus's best row."""
    figures: Figures = defaultdict(list)
    for corpus, comparison in comparisons.items():
        place = f"{corpus}, " if corpus else ""
        for classifier, rows in _rows_by_classifier(comparison).items():
            for key, name in MEASURES.items():
                figures[name.lower()].append(replace(size_chart(rows, key), title=place + classifier))
            figures["convergence"] += _convergence(place + classifier, rows)
        figures["confusion"] += confusions(next(row for row in comparison.named_rows() if row["best"]), place)
    return figures


def _convergence(title: str, rows: list[dict[str, Any]]) -> list[Chart]:
    return convergence_charts(
        title, [(run_name(row), row["name"], row["series"].trials[0].convergence) for row in rows]
    )


def _rows_by_classifier(comparison: Comparison) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for row in comparison.named_rows():
        found.setdefault(row["classifier"], []).append(row)
    return found


def _scale(rows: list[dict[str, Any]]) -> tuple[float, float]:
    """The ends of the axis on which the table draws each accuracy. The best row is first."""
    shown = [row for row in rows if row["accuracy"] >= rows[0]["accuracy"] - _REACH or row["verdict"] == "tie"]
    ends = [row["accuracy"] + side * (row["accuracy_std"] + 0.005) for row in shown for side in (-1, 1)]
    return max(min(ends), 0), min(max(ends), 1)
