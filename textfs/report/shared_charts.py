"""The charts that more than one kind of page has."""

from collections.abc import Mapping, Sequence
from typing import Any

from textfs.report.charts import Chart, Line, line_chart

MEASURES = {"accuracy": "accuracy", "macro_f1": "macro-F1"}

Row = Mapping[str, Any]


def convergence_chart(lines: Sequence[Line], of: str = "") -> Chart:
    caption = (
        "The search's own fitness, on training documents; lower is better. "
        "It guides the search and says nothing of new documents."
    )
    title = "Convergence of the search" + f": {of}" * bool(of)
    return line_chart(title, caption, lines, "iteration", "search fitness", x_axis="steps", percent=False)


def size_lines(methods: Mapping[str, Sequence[Row]], key: str) -> list[Line]:
    """The score `key` against the terms kept, from each method's rows. All terms are drawn as a level."""
    lines = []
    for style, (name, rows) in enumerate(item for item in methods.items() if item[0] != "none"):
        rows = sorted(rows, key=lambda row: row["terms"])
        sizes, scores, spread = ([row[column] for row in rows] for column in ("terms", key, f"{key}_std"))
        worse = [key == "accuracy" and row.get("verdict") == "worse" for row in rows]
        lines.append(Line(name, style, sizes, scores, spread, name, worse))
    return lines + [Line(f"all {row['terms']:,} terms", 0, [], [row[key]]) for row in methods.get("none", ())]


def size_charts(methods: Mapping[str, Sequence[Row]], classifier: str) -> list[Chart]:
    """None for a single size, where the table says it all."""
    if all(len(rows) == 1 for rows in methods.values()):
        return []
    charts = []
    for key, measure in MEASURES.items():
        lines = size_lines(methods, key)
        title = f"{measure[0].upper()}{measure[1:]} against vocabulary size: {classifier}"
        caption = "Held-out scores, with one standard deviation either way."
        caption += " A hollow point is worse than the best by more than chance." * any(
            any(line.hollow) for line in lines
        )
        charts.append(line_chart(title, caption, lines, "terms kept", f"{measure} (%)", x_axis="sizes"))
    return charts
