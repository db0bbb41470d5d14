"""Line charts as inline SVG.

Matplotlib draws only numbers and our own words. Legends, labels and terms are HTML, so the reader's browser finds
their fonts, and nothing that a user wrote is taken for mathtext.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from textfs.errors import import_extra

_COLORS = ("#1f63b5", "#e07b00", "#1a936f", "#c8384e", "#7d55c7", "#8a5a2b", "#d45fb0", "#11a3c4", "#8d9600", "#22303f")
# Shapes and dashes tell lines apart where colour is lost.
_MARKERS = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("P", "✚"), ("X", "✖"))
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))
_PALE = "#ccd3da"
_MOST_LINES = 3
_GREY = "#66727f"
_MOST_TICKS = 8
STYLE = {
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b9c2cc",
    "axes.labelcolor": _GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9edf1",
    "xtick.color": _GREY,
    "ytick.color": _GREY,
}


@dataclass(frozen=True)
class Line:
    """`spread` gives error bars, and a line with no `x` is a level. The points that are `hollow` are not filled.

    In a crowded chart, the lines of each `group` get a panel of their own.
    """

    name: str
    style: int
    x: Sequence[float]
    y: Sequence[float]
    spread: Sequence[float] | None = None
    group: str = ""
    hollow: Sequence[bool] = ()

    @property
    def color(self) -> str:
        return _COLORS[self.style % len(_COLORS)] if self.x else _GREY

    @property
    def marker(self) -> tuple[str, str]:
        """Matplotlib's name for it, and the character for the legend."""
        return _MARKERS[self.style % len(_MARKERS)] if self.x else ("", "╌")


class Panel(NamedTuple):
    """`others` are drawn pale behind `lines`."""

    lines: list[Line]
    others: list[Line]

    @property
    def legend(self) -> list[Line]:
        return list({line.name: line for line in self.lines}.values())


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    panels: list[tuple[str, list[Line]]]  # the SVG and the legend of each

    @property
    def is_wide(self) -> bool:
        return len(self.panels) > 1


def panels_of(lines: Sequence[Line]) -> list[Panel]:
    """One panel, or one for each group if the lines would cover each other. Levels are in all of them."""
    curves, levels = [line for line in lines if line.x], [line for line in lines if not line.x]
    groups = dict.fromkeys(line.group for line in curves)
    if len(groups) < 2 or len({line.name for line in curves}) <= _MOST_LINES:
        return [Panel(list(lines), [])]
    panels = []
    for group in groups:
        names = list(dict.fromkeys(line.name for line in curves if line.group == group))
        own = [replace(line, style=names.index(line.name)) for line in curves if line.group == group]
        panels.append(Panel(own + levels, [line for line in curves if line.group != group]))
    return panels


def line_chart(
    title: str,
    caption: str,
    lines: Sequence[Line],
    x_label: str,
    y_label: str,
    *,
    x_axis: Literal["sizes", "steps", "share", "number"],
    percent: bool = True,
) -> Chart:
    """`percent` says that the heights are fractions, to be shown from 0 to 100."""
    import_extra("matplotlib", "report", "--report")
    from matplotlib import style
    from matplotlib.figure import Figure

    panels, drawn = panels_of(lines), []
    for number, panel in enumerate(panels):
        # The salt makes the same page each time, and keeps one chart's ids apart from another's.
        with style.context(["default", {**STYLE, "svg.hashsalt": f"{title} {number}"}]):
            figure = Figure(figsize=(5.4, 3.0) if len(panels) == 1 else (3.0, 2.4), layout="constrained")
            draw_panel(figure.add_subplot(xlabel=x_label, ylabel=y_label), panel, x_axis, percent)
            svg = io.StringIO()
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        drawn.append((_inline(svg.getvalue()), panel.legend))
    return Chart(title, caption, drawn)


def draw_panel(axes: Any, panel: Panel, x_axis: str, percent: bool = True) -> list[Any]:
    """What was drawn for each of its own lines."""
    from matplotlib import ticker

    for line in panel.others:
        axes.plot(line.x, line.y, color=_PALE, linewidth=1, marker="." if len(line.x) == 1 else "")
    drawn = [
        _draw(axes, line, every=max(1, len(line.x) // 6) if x_axis == "steps" or len(line.x) > 12 else 1)
        for line in panel.lines
    ]
    lines, most_ticks = panel.lines + panel.others, _MOST_TICKS // 2 if panel.others else _MOST_TICKS
    if panel.others and any(line.spread for line in lines):
        axes.set_ylim(_shared_range(panel))
    as_percent = ticker.FuncFormatter(lambda value, _: f"{round(100 * value, 6):g}")
    if percent:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -0.01), min(high, 1 + (high - low) / 25))
        axes.set_yticks([tick for tick in axes.get_yticks() if max(low, 0) <= tick <= min(high, 1 + 1e-9)])
        axes.yaxis.set_major_formatter(as_percent)
    if x_axis == "sizes":
        _mark_sizes(axes, sorted({size for line in lines for size in line.x}), most_ticks)
    elif x_axis == "steps":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(most_ticks, integer=True, min_n_ticks=1))
    elif x_axis == "share":
        axes.xaxis.set_major_formatter(as_percent)
    return drawn


def _shared_range(panel: Panel) -> tuple[float, float]:
    """The same for every panel, but for one whose own scores are so far below the rest as to flatten them."""
    lines = panel.lines + panel.others
    points = [point for line in lines for point in zip(line.y, line.spread or [0] * len(line.y), strict=True)]
    lower, upper = np.percentile([score for score, _ in points], [25, 75])
    floor = min(lower - max(upper - lower, 0.1), *(min(line.y) for line in panel.lines))
    low = min(score - spread for score, spread in points if score >= floor)
    high = max(score + spread for score, spread in points)
    room = (high - low) / 15 or 0.01
    return low - room, high + room


def _draw(axes: Any, line: Line, every: int) -> Any:
    if not line.x:
        return axes.axhline(line.y[0], color=line.color, linestyle="--", linewidth=1.2)
    if line.spread is not None:
        axes.errorbar(line.x, line.y, line.spread, fmt="none", ecolor=line.color, alpha=0.45, capsize=3)
    marks = {"marker": line.marker[0], "markersize": 6, "color": line.color}
    (drawn,) = axes.plot(
        line.x, line.y, linewidth=1.8, linestyle=_DASHES[line.style % len(_DASHES)], markevery=every, **marks
    )
    if any(line.hollow):
        axes.plot(line.x, line.y, linestyle="", markevery=list(line.hollow), markerfacecolor="white", **marks)
    return drawn


def _mark_sizes(axes: Any, sizes: list[float], most_ticks: int) -> None:
    """A log axis, marked at those of the sizes that have room for a label."""
    axes.set_xscale("log")
    room = (sizes[-1] / sizes[0]) ** (1 / (1.5 * most_ticks))
    ticks = [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if size * room <= ticks[-1]:
            ticks.append(size)
    axes.set_xticks(ticks, [f"{size:,.0f}" for size in ticks])
    axes.minorticks_off()


def _inline(document: str) -> str:
    """Without what only a file of its own needs, and without the rule and ids that would clash within a page."""
    svg = document[document.index("<svg") :]
    return re.sub(r' xmlns(:\w+)?="[^"]*"|(?<=<g) id="[^"]*"|<style.*?</style>', "", svg, flags=re.DOTALL)
