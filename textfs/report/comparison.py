"""The page of `textfs compare`."""

from pathlib import Path

from textfs.experiments.comparison import Comparison
from textfs.report.charts import Chart, Line
from textfs.report.classes import best_selection, series_details
from textfs.report.page import check_report, write_page
from textfs.report.shared_charts import Row, convergence_chart, size_charts


def comparison_report(comparison: Comparison, path: str | Path, title: str = "") -> None:
    """Write the table, its charts, and the classes as the best selection saw them."""
    check_report(path)
    rows = [{**row, "name": series.name} for series, row in zip(comparison.series, comparison.rows, strict=True)]
    best = best_selection(rows)
    classifiers = methods_by_classifier(comparison)
    charts = [chart for classifier, methods in classifiers.items() for chart in size_charts(methods, classifier)]
    charts += [chart for classifier in classifiers for chart in _convergence(comparison, classifier)]
    write_page(
        path,
        "comparison.html",
        title=title,
        rows=rows,
        best=rows[best],
        explanation=comparison.explanation(),
        charts=charts,
        details=series_details(comparison.series[best]),
    )


def methods_by_classifier(comparison: Comparison) -> dict[str, dict[str, list[Row]]]:
    found: dict[str, dict[str, list[Row]]] = {}
    for series, row in zip(comparison.series, comparison.rows, strict=True):
        found.setdefault(row["classifier"], {}).setdefault(series.name, []).append(row)
    return found


def _convergence(comparison: Comparison, classifier: str) -> list[Chart]:
    lines: list[Line] = []
    for series, row in zip(comparison.series, comparison.rows, strict=True):
        if row["classifier"] == classifier and (fitness := series.trials[0].convergence.tolist()):
            name = f"{series.name}, {row['terms_asked'] or row['terms']:,} terms"
            lines.append(Line(name, len(lines), range(len(fitness)), fitness))
    return [convergence_chart(lines, classifier + ", first fold" * (len(comparison.data.splits) > 1))] if lines else []
