"""Line charts, for pages and figures.

On a page, Matplotlib draws only numbers and our own words. Legends, labels and terms are HTML, so the reader's browser
finds their fonts, and nothing that a user wrote is taken for mathtext.
"""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from textfs.experiments.significance import NO_SELECTION
from textfs.runtime.display import safe

MEASURES = {"accuracy": "accuracy", "macro_f1": "macro-F1"}

_COLORS = ("#1f63b5", "#e07b00", "#1a936f", "#c8384e", "#7d55c7", "#8a5a2b", "#d45fb0")
# Shapes and dashes tell curves apart where colour is lost.
_MARKERS, _GLYPHS, _DASHES = "os^DvPX<>*hp", "●■▲◆▼✚✖◀▶★⬢⬟", ("-", "--", ":", "-.")
_GREY, _PALE = "#66727f", "#ccd3da"
_MOST_CURVES, _MOST_MARKERS = 3, 12
STYLE = {
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b9c2cc",
    "axes.labelcolor": _GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "grid.color": "#e9edf1",
    "xtick.color": _GREY,
    "ytick.color": _GREY,
}


class Curve(NamedTuple):
    """`spread` gives error bars, and a curve with no `x` is a level. The points that are `hollow` are not filled.

    In a crowded chart, the curves of each `group` get a panel of their own.
    """

    name: str
    x: Sequence[float]
    y: Sequence[float]
    spread: Sequence[float] | None = None
    group: str = ""
    hollow: Sequence[bool] = ()


class Key(NamedTuple):
    """An entry of a legend."""

    curve: Curve
    color: str
    glyph: str


class Panel(NamedTuple):
    svg: str
    legend: list[Key]


@dataclass(frozen=True)
class Chart:
    """`percent` says that the heights are fractions, to be shown from 0 to 100."""

    title: str
    caption: str
    curves: Sequence[Curve]
    x_label: str
    y_label: str
    x_axis: Literal["sizes", "steps", "share", "number"]
    percent: bool = True

    @cached_property
    def groups(self) -> list[Sequence[Curve]]:
        """The curves of each panel. There is only one, unless they would cover each other. Levels are in all."""
        group_of = {curve.name: curve.group for curve in self.curves if curve.x}
        if len(group_of) <= _MOST_CURVES:
            return [self.curves]
        return [
            [curve for curve in self.curves if curve.group == group or not curve.x]
            for group in dict.fromkeys(group_of.values())
        ]

    @property
    def is_wide(self) -> bool:
        return len(self.groups) > 1

    def panels(self) -> list[Panel]:
        """For a page."""
        from matplotlib import style
        from matplotlib.figure import Figure

        panels: list[Panel] = []
        for curves in self.groups:
            # The salt makes the same page each time, and keeps one chart's ids apart from another's.
            with style.context(["default", STYLE, {"svg.hashsalt": f"{self.title} {len(panels)}"}]):
                figure = Figure(figsize=(3.0, 2.4) if self.is_wide else (5.4, 3.0), layout="constrained")
                legend, file = self.draw(figure.add_subplot(), curves), io.StringIO()
                figure.savefig(file, format="svg")
            # What only a file of its own needs, and the rule and ids that would clash within a page.
            litter = r'\A.*?(?=<svg)| xmlns(:\w+)?="[^"]*"|(?<=<g) id="[^"]*"|<(style|metadata).*?</\2>'
            panels.append(Panel(re.sub(litter, "", file.getvalue(), flags=re.DOTALL), legend))
        return panels

    def draw(self, axes: Any, curves: Sequence[Curve]) -> list[Key]:
        """One panel, with the chart's other curves in pale behind. Curves of one name look alike."""
        from matplotlib import ticker

        for other in self.curves:
            if other.x and other not in curves:
                marker = "." if len(other.x) == 1 else ""
                axes.errorbar(
                    other.x, other.y, other.spread, color=_PALE, lw=1, elinewidth=0, marker=marker, zorder=1.6
                )
        names = list(dict.fromkeys(curve.name for curve in curves))
        legend = {curve.name: _draw(axes, curve, names.index(curve.name)) for curve in curves}
        axes.set(xlabel=self.x_label, ylabel=self.y_label)
        as_percent = ticker.FuncFormatter(lambda value, _: f"{round(100 * value, 6):g}")
        if self.percent:
            # A group that is far below the rest would flatten them, so only its own panel reaches down to it.
            scores = np.concatenate([curve.y for curve in self.curves])
            floor = min(np.percentile(scores, 25), *(min(curve.y) for curve in curves)) - 0.1
            low, high = axes.get_ylim()
            axes.set_ylim(max(low, floor, -0.01), min(high, 1 + (high - low) / 25))
            axes.yaxis.set_major_formatter(as_percent)
        if self.x_axis == "sizes":
            axes.set_xscale("log")
            axes.minorticks_off()
            low, high = axes.get_xlim()
            steps = (1, 2, 5) if high < 30 * low else (1, 3)
            axes.xaxis.set(major_locator=ticker.LogLocator(subs=steps), major_formatter="{x:,g}")
        elif self.x_axis == "steps":
            axes.locator_params("x", integer=True, min_n_ticks=1)
        elif self.x_axis == "share":
            axes.xaxis.set_major_formatter(as_percent)
        return list(legend.values())


def _draw(axes: Any, curve: Curve, number: int) -> Key:
    label = f" {safe(curve.name)}"  # for a figure, whose legend would leave out a name that starts with an underscore
    if not curve.x:
        axes.axhline(curve.y[0], color=_GREY, linestyle="--", linewidth=1.2, label=label)
        return Key(curve, _GREY, "╌")
    color, shape = _COLORS[number % len(_COLORS)], number % len(_MARKERS)
    marks = {"marker": _MARKERS[shape], "color": color}
    if curve.spread:
        axes.errorbar(curve.x, curve.y, curve.spread, fmt="none", ecolor=color, alpha=0.45, capsize=3)
    every = 1 + len(curve.x) // _MOST_MARKERS
    axes.plot(curve.x, curve.y, linestyle=_DASHES[number % len(_DASHES)], markevery=every, label=label, **marks)
    if any(curve.hollow):
        axes.plot(curve.x, curve.y, linestyle="", markevery=curve.hollow, markerfacecolor="white", **marks)
    return Key(curve, color, _GLYPHS[shape])


def convergence_charts(title: str, searches: Sequence[tuple[str, str, Any]]) -> list[Chart]:
    """From the name, group and fitness of each run. None if no run was a search."""
    curves = [Curve(name, range(len(y)), list(y), group=group) for name, group, y in searches if len(y)]
    caption = (
        "The search's own fitness, on training documents; lower is better. "
        "It guides the search and says nothing of new documents."
    )
    return [Chart(title, caption, curves, "iteration", "search fitness", "steps", percent=False)] if curves else []


def size_chart(rows: Sequence[Mapping[str, Any]], key: str) -> Chart:
    """The score `key` against the terms kept, from the named rows of one classifier. `none` is drawn as a level."""
    curves = []
    for name in dict.fromkeys(row["name"] for row in rows if row["name"] != "none"):
        own = sorted((row for row in rows if row["name"] == name), key=lambda row: row["terms"])
        sizes, scores, spread = ([row[column] for row in own] for column in ("terms", key, f"{key}_std"))
        worse = [key == "accuracy" and row.get("verdict") == "worse" for row in own]
        curves.append(Curve(name, sizes, scores, spread, name, worse))
    curves += [
        Curve(f"{NO_SELECTION}, {row['terms']:,} terms", [], [row[key]]) for row in rows if row["name"] == "none"
    ]
    caption = "Held-out scores, with one standard deviation either way."
    if any(any(curve.hollow) for curve in curves):
        caption += " A hollow point is worse than the best by more than chance."
    measure = MEASURES[key]
    title = f"{measure[0].upper()}{measure[1:]} against vocabulary size: {rows[0]['classifier']}"
    return Chart(title, caption, curves, "terms kept", f"{measure} (%)", "sizes")


def size_charts(rows: Sequence[Mapping[str, Any]]) -> list[Chart]:
    """None for a single size, where the table says it all."""
    return [size_chart(rows, key) for key in MEASURES] if len({row["name"] for row in rows}) < len(rows) else []
