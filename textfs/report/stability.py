"""The page of `textfs stability`."""

from pathlib import Path

from textfs.experiments.stability_runs import Stability, term_frequencies
from textfs.report.charts import Chart, Curve, convergence_charts, size_charts
from textfs.report.pages import run_name, series_details, write_page

_STEADIEST = 30


def stability_report(stability: Stability, path: str | Path, title: str = "") -> None:
    """Write the table, its charts, the steadiest terms, and the classes as the most accurate selection saw them."""
    rows = stability.named_rows()
    by_data = [row for row in rows if row["varied"] == "data"]
    points, frequencies, searches, steadiest = [], [], [], {}
    for row, seeded in stability.variations():
        name, group, terms = run_name(row), row["name"], term_frequencies(row, seeded)
        steadiest[name] = terms[:_STEADIEST]
        shares = [term["frequency"] for term in terms if term["frequency"]]
        frequencies.append(Curve(name, range(1, len(shares) + 1), shares, group=group))
        searches += [(name, group, trial.convergence) for trial in seeded.trials]
        if row["nogueira"] is not None:
            points.append(Curve(name, [row["nogueira"]], [row["accuracy"]], [row["accuracy_std"]], group))

    charts = []
    if points:
        caption = "Over resamples of the data. Up and to the right is better: a selector can be stable and useless."
        charts.append(Chart("Accuracy against stability", caption, points, "Nogueira", "accuracy (%)", "number"))
    caption = "A stable selector stays at 100 and then drops at once. A long tail is terms that come and go."
    labels = "terms, most often kept first", "resamples that kept it (%)"
    charts.append(Chart("Selection frequency", caption, frequencies, *labels, "steps"))
    charts += size_charts(by_data) + convergence_charts("Convergence of the search: a line for each seed", searches)

    best = max(by_data, key=lambda row: (row["selector"] != "none", row["accuracy"], row["macro_f1"], -row["terms"]))
    write_page(
        path,
        "stability.html",
        title=title,
        rows=rows,
        best=best,
        explanation=stability.explanation(),
        charts=charts,
        steadiest=steadiest,
        details=series_details(best["series"]),
    )
