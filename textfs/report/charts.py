"""Line charts as inline SVG.

Matplotlib draws only numbers and our own words. Legends, labels and terms are HTML, so the reader's browser finds
their fonts, and nothing that a user wrote is taken for mathtext.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from textfs.errors import import_extra

_COLORS = ("#1f63b5", "#e07b00", "#1a936f", "#c8384e", "#7d55c7", "#8a5a2b", "#d45fb0", "#11a3c4", "#8d9600", "#22303f")
_MARKERS = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"))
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
    """Lines of one `style` look alike in every chart. `spread` gives error bars, and a line with no `x` is a level."""

    name: str
    style: int
    x: Sequence[float]
    y: Sequence[float]
    spread: Sequence[float] | None = None

    @property
    def color(self) -> str:
        return _COLORS[self.style % len(_COLORS)] if self.x else _GREY

    @property
    def marker(self) -> tuple[str, str]:
        """Matplotlib's name for it, and the character for the legend."""
        # Shifted on each round of the colours, so that no two of the first fifty styles look alike.
        return _MARKERS[(self.style + self.style // len(_COLORS)) % len(_MARKERS)] if self.x else ("", "╌")


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg: str
    legend: list[Line]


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

    # The salt makes the same page each time, and keeps one chart's ids apart from another's.
    with style.context(["default", {**STYLE, "svg.hashsalt": title}]):
        figure = Figure(figsize=(5.4, 3.0), layout="constrained")
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        draw_lines(axes, lines, x_axis, percent)
        drawn = io.StringIO()
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    legend = list({line.name: line for line in lines}.values())
    return Chart(title, caption, _inline(drawn.getvalue()), legend)


def draw_lines(axes: Any, lines: Sequence[Line], x_axis: str, percent: bool = True) -> list[Any]:
    """What was drawn for each line."""
    from matplotlib import ticker

    drawn = [
        _draw(axes, line, every=max(1, len(line.x) // 6) if x_axis == "steps" or len(line.x) > 12 else 1)
        for line in lines
    ]
    as_percent = ticker.FuncFormatter(lambda value, _: f"{round(100 * value, 6):g}")
    if percent:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -0.01), min(high, 1 + (high - low) / 25))
        axes.set_yticks([tick for tick in axes.get_yticks() if max(low, 0) <= tick <= min(high, 1 + 1e-9)])
        axes.yaxis.set_major_formatter(as_percent)
    if x_axis == "sizes":
        _mark_sizes(axes, sorted({size for line in lines for size in line.x}))
    elif x_axis == "steps":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(_MOST_TICKS, integer=True, min_n_ticks=1))
    elif x_axis == "share":
        axes.xaxis.set_major_formatter(as_percent)
    return drawn


def _draw(axes: Any, line: Line, every: int) -> Any:
    if not line.x:
        return axes.axhline(line.y[0], color=line.color, linestyle="--", linewidth=1.2)
    if line.spread is not None:
        axes.errorbar(line.x, line.y, line.spread, fmt="none", ecolor=line.color, alpha=0.35, capsize=3)
    marks = {"marker": line.marker[0], "markersize": 5, "markevery": every}
    return axes.plot(line.x, line.y, color=line.color, linewidth=1.8, **marks)[0]


def _mark_sizes(axes: Any, sizes: list[float]) -> None:
    """A log axis, marked at those of the sizes that have room for a label."""
    axes.set_xscale("log")
    room = (sizes[-1] / sizes[0]) ** (1 / (1.5 * _MOST_TICKS))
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
