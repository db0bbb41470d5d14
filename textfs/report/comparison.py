"""The page of `textfs compare`."""

import math
from pathlib import Path

from textfs.experiments.comparison import Comparison
from textfs.report.charts import Chart, Line
from textfs.report.classes import series_details
from textfs.report.page import check_report, write_page
from textfs.report.shared_charts import Row, convergence_chart, size_charts

_REACH = 0.15  # an axis that went further below the best would hide the gaps that matter


def comparison_report(comparison: Comparison, path: str | Path, title: str = "") -> None:
    """Write the verdict, the table, its charts, and the classes as the best row saw them."""
    check_report(path)
    rows = comparison.named_rows()
    best = next(place for place, row in enumerate(rows) if row["best"])
    classifiers = methods_by_classifier(comparison)
    charts = [chart for classifier, methods in classifiers.items() for chart in size_charts(methods, classifier)]
    charts += [chart for classifier in classifiers for chart in _convergence(comparison, classifier)]
    write_page(
        path,
        "comparison.html",
        title=title,
        verdict=comparison.verdict(),
        rows=sorted(rows, key=lambda row: (not row["best"], -row["accuracy"])),
        scale=_scale(rows),
        best=rows[best],
        explanation=comparison.explanation(),
        charts=charts,
        details=series_details(comparison.series[best]),
    )


def methods_by_classifier(comparison: Comparison) -> dict[str, dict[str, list[Row]]]:
    found: dict[str, dict[str, list[Row]]] = {}
    for row in comparison.named_rows():
        found.setdefault(row["classifier"], {}).setdefault(row["name"], []).append(row)
    return found


def _scale(rows: list[dict]) -> tuple[float, float]:
    """The ends of the axis on which the table draws each accuracy, in whole percents."""
    floor = max(row["accuracy"] for row in rows) - _REACH
    low = min(
        row["accuracy"] - row["accuracy_std"] for row in rows if row["accuracy"] >= floor or row["verdict"] == "tie"
    )
    high = max(row["accuracy"] + row["accuracy_std"] for row in rows)
    return max(math.ceil(100 * low) - 1, 0) / 100, min(math.floor(100 * high) + 1, 100) / 100


def _convergence(comparison: Comparison, classifier: str) -> list[Chart]:
    lines: list[Line] = []
    for series, row in zip(comparison.series, comparison.rows, strict=True):
        if row["classifier"] == classifier and (fitness := series.trials[0].convergence.tolist()):
            name = f"{series.name}, {row['terms_asked'] or row['terms']:,} terms"
            lines.append(Line(name, len(lines), range(len(fitness)), fitness, group=series.name))
    return [convergence_chart(lines, classifier + ", first fold" * (len(comparison.data.splits) > 1))] if lines else []
