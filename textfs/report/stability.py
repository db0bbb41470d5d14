"""The page of `textfs stability`."""

from pathlib import Path

import numpy as np

from textfs.experiments.stability_runs import Stability
from textfs.report.charts import Chart, Line, line_chart
from textfs.report.classes import best_selection, series_details
from textfs.report.page import check_report, write_page
from textfs.report.shared_charts import Row, convergence_chart, size_charts

_STEADIEST = 30
_CURVE_POINTS = 200


def stability_report(stability: Stability, path: str | Path, title: str = "") -> None:
    """Write the table, its charts, the steadiest terms, and the classes as the most accurate selection saw them."""
    check_report(path)
    rows = [{**row, "name": series.name} for series, row in zip(stability.series, stability.rows, strict=True)]
    by_data = [row for row in rows if row["varied"] == "data"]
    names = [f"{row['name']}, {row['terms_asked'] or row['terms']:,} terms" for row in by_data]
    frequencies = {name: pair.frequencies() for name, pair in zip(names, stability.variations, strict=True)}
    methods: dict[str, list[Row]] = {}
    for row in by_data:
        methods.setdefault(row["name"], []).append(row)

    groups = {name: row["name"] for name, row in zip(names, by_data, strict=True)}
    charts = [*_trade_off(names, by_data), _frequency_chart(frequencies, groups)]
    charts += size_charts(methods, rows[0]["classifier"])
    searches = [
        Line(name, style, range(len(trial.convergence)), trial.convergence.tolist(), group=groups[name])
        for style, (name, pair) in enumerate(zip(names, stability.variations, strict=True))
        for trial in pair.seed.trials
        if len(trial.convergence)
    ]
    if searches:
        charts.append(convergence_chart(searches, "a line for each seed"))

    best = best_selection(by_data)
    write_page(
        path,
        "stability.html",
        title=title,
        rows=rows,
        best=by_data[best],
        explanation=stability.explanation(),
        charts=charts,
        steadiest={name: terms[:_STEADIEST] for name, terms in frequencies.items()},
        details=series_details(stability.variations[best].data),
    )


def _trade_off(names: list[str], rows: list[dict]) -> list[Chart]:
    points = [
        Line(name, style, [row["nogueira"]], [row["accuracy"]], [row["accuracy_std"]], row["name"])
        for style, (name, row) in enumerate(zip(names, rows, strict=True))
        if row["nogueira"] is not None
    ]
    if not points:
        return []
    caption = "Over resamples of the data. Up and to the right is better: a selector can be stable and useless."
    return [line_chart("Accuracy against stability", caption, points, "Nogueira", "accuracy (%)", x_axis="number")]


def _frequency_chart(frequencies: dict[str, list[dict]], groups: dict[str, str]) -> Chart:
    lines = []
    for style, (name, terms) in enumerate(frequencies.items()):
        shares = np.array([term["frequency"] for term in terms if term["frequency"]])
        places = np.unique(np.linspace(0, len(shares) - 1, _CURVE_POINTS).round().astype(int))
        lines.append(Line(name, style, (places + 1).tolist(), shares[places].tolist(), group=groups[name]))
    caption = "A stable selector stays at 100 and then drops at once. A long tail is terms that come and go."
    x_label, y_label = "terms, most often kept first", "resamples that kept it (%)"
    return line_chart("Selection frequency", caption, lines, x_label, y_label, x_axis="steps")
