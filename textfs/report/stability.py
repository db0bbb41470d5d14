"""The page and the figures of `textfs stability`."""

from pathlib import Path
from typing import Any

from textfs.experiments.stability_runs import Stability, term_frequencies
from textfs.report.charts import Chart, Curve, convergence_charts, size_charts
from textfs.report.figures import Figures, confusions
from textfs.report.pages import run_name, series_details, write_page

_STEADIEST = 30


def stability_report(stability: Stability, path: str | Path, title: str = "") -> None:
    """Write the table, its charts, the steadiest terms, and the classes as the most accurate selection saw them."""
    best = _best(stability)
    write_page(
        path,
        "stability.html",
        title=title,
        rows=stability.named_rows(),
        best=best,
        explanation=stability.explanation(),
        charts=[chart for charts in _charts(stability).values() for chart in charts],
        steadiest={run_name(row): term_frequencies(row, seeded)[:_STEADIEST] for row, seeded in stability.variations()},
        details=series_details(best["series"]),
    )


def stability_figures(stability: Stability) -> Figures:
    return _charts(stability) | {"confusion": confusions(_best(stability))}


def _best(stability: Stability) -> dict[str, Any]:
    by_data = (row for row, _ in stability.variations())
    return max(by_data, key=lambda row: (row["selector"] != "none", row["accuracy"], row["macro_f1"], -row["terms"]))


def _charts(stability: Stability) -> Figures:
    points, frequencies, searches = [], [], []
    for row, seeded in stability.variations():
        name, group = run_name(row), row["name"]
        shares = [term["frequency"] for term in term_frequencies(row, seeded) if term["frequency"]]
        frequencies.append(Curve(name, range(1, len(shares) + 1), shares, group=group))
        searches += [(name, group, trial.convergence) for trial in seeded.trials]
        if row["nogueira"] is not None:
            points.append(Curve(name, [row["nogueira"]], [row["accuracy"]], [row["accuracy_std"]], group))

    charts: Figures = {}
    if points:
        caption = "Over resamples of the data. Up and to the right is better: a selector can be stable and useless."
        labels = "stability (Nogueira)", "accuracy (%)"
        charts["stability"] = [Chart("Accuracy against stability", caption, points, *labels, "number")]
    caption = "A stable selector stays at 100 and then drops at once. A long tail is terms that come and go."
    labels = "terms, most often kept first", "resamples that kept it (%)"
    charts["frequency"] = [Chart("Selection frequency", caption, frequencies, *labels, "steps")]
    charts["sizes"] = size_charts([row for row, _ in stability.variations()])
    charts["convergence"] = convergence_charts("Convergence of the search: a line for each seed", searches)
    return charts
