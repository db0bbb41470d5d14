"""The charts of the reports as figures for print, which can be read in black and white."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textfs.errors import SettingsError, import_extra, warn
from textfs.report.charts import STYLE, Chart
from textfs.runtime.display import safe
from textfs.runtime.files import replacing

Figures = dict[str, list[Any]]
"""For each figure's name, its panels: of `Chart` or of `Confusions`."""

_NO_DATE = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",  # the only face that Matplotlib finds in the collection
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
)
_PRINT = {
    "axes.edgecolor": "black",
    "axes.labelcolor": "black",
    "axes.titlesize": 10,
    "xtick.color": "black",
    "ytick.color": "black",
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "textfs",
}
_WIDTH, _HEIGHT = 6.5, 3.2  # inches: a panel spans the text of a page
_MOST_NUMBERED = 24  # classes


class Confusions(NamedTuple):
    """`counts` (true, given) of the classes `labels`. One more column is for no answer."""

    title: str
    labels: list[str]
    counts: np.ndarray


def confusions(row: dict[str, Any], place: str = "") -> list[Confusions]:
    """Of a named row, over all its splits. None for label sets, which have no such pairs."""
    labels, (truth, predicted) = row["series"].data.labels, row["series"].pooled()
    if truth.ndim == 2:
        return []
    counts = np.zeros((len(labels), len(labels) + 1), int)
    np.add.at(counts, (truth, np.maximum(predicted, -1)), 1)
    return [Confusions(f"{place}{row['name']}, {row['terms']:,} terms, {row['classifier']}", labels, counts)]


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in _NO_DATE:
        raise SettingsError(f"--figure cannot write {path}: end the name in .pdf, .svg or .png.")
    import_extra("matplotlib", "report", "--figure")


def write_figures(figures: Figures, path: Path) -> list[Path]:
    """The first that has a panel goes to `path`, and each other one beside it, as in sizes-confusion.pdf."""
    from matplotlib import style
    from matplotlib.figure import Figure

    suffix, written = path.suffix.lower(), list[Path]()
    chinese = _chinese_fonts()
    for name in filter(figures.get, figures):
        written.append(path.with_stem(f"{path.stem}-{name}") if written else path)
        panels = figures[name]
        is_matrix = isinstance(panels[0], Confusions)
        with style.context(["default", STYLE, _PRINT, {"font.family": ["DejaVu Sans", *chinese]}]):
            figure = Figure(figsize=(_WIDTH, len(panels) * (5.5 if is_matrix else _HEIGHT)), layout="constrained")
            for number, panel in enumerate(panels, start=1):
                axes = figure.add_subplot(len(panels), 1, number, title=safe(panel.title))
                if is_matrix:  # an SVG holds text, for which its viewer finds a font
                    _draw_confusions(axes, panel, has_font=bool(chinese) or suffix == ".svg")
                else:
                    _draw_chart(axes, panel)
            with replacing(written[-1]) as file:
                figure.savefig(file, format=suffix[1:], dpi=300, metadata=_NO_DATE[suffix], bbox_inches="tight")
    return written


def _chinese_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts, fontManager

    # Matplotlib lists the fonts only once, and so misses one that the user installs on our advice.
    for file in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(file)
    return sorted(set(fontManager.get_font_names()).intersection(_CHINESE_FONTS))


def _draw_chart(axes: Any, chart: Chart) -> None:
    """All curves together, with the legend beside them."""
    chart.draw(axes, chart.curves)
    if any(any(curve.hollow) for curve in chart.curves):
        axes.plot([], [], "o", color="black", markerfacecolor="white", label=" hollow: worse than the best")
    lines = {line.get_label(): line for line in axes.get_legend_handles_labels()[0]}  # a name has a line for each seed
    columns = math.ceil(len(lines) / 15)
    axes.legend(
        handles=lines.values(),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize=8,
        handlelength=4,
        ncols=columns,
        frameon=False,
    )


def _draw_confusions(axes: Any, panel: Confusions, has_font: bool) -> None:
    names = list(map(safe, panel.labels))
    if not has_font and not "".join(names).isascii():
        key = ", ".join(f"{number} is {name}" for number, name in enumerate(names, start=1))
        warn(
            f"No Chinese font was found, so the figure numbers the classes ({key}): install Noto Sans CJK, or use .svg."
        )
        names = [str(number + 1) for number in range(len(names))]
    counts = panel.counts if panel.counts[:, -1].any() else panel.counts[:, :-1]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    down, across = map(np.arange, counts.shape)
    mesh = axes.pcolormesh(across, down, shares, cmap="Greys", vmin=0, vmax=100)
    axes.figure.colorbar(mesh, label="share of the true class (%)", aspect=40)
    size = min(9, 130 / len(names))
    rotation = 0 if len(names) * max(map(len, names)) <= 24 else 90
    axes.set_xticks(across, [*names, "no answer"][: len(across)], rotation=rotation, fontsize=min(9, 2 * size))
    axes.set_yticks(down, names, fontsize=min(9, 2 * size))
    axes.set(xlabel="predicted class", ylabel="true class")
    axes.invert_yaxis()
    axes.grid(False)
    for true, given in np.argwhere(counts) if len(names) <= _MOST_NUMBERED else ():
        color = "white" if shares[true, given] > 55 else "black"
        axes.text(given, true, counts[true, given], ha="center", va="center", color=color, fontsize=size)
