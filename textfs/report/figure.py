"""Accuracy against vocabulary size as a file for a paper, with panels for each corpus and classifier."""

from collections.abc import Mapping
from pathlib import Path

from textfs.errors import SettingsError, import_extra
from textfs.experiments.comparison import Comparison
from textfs.report.charts import STYLE, draw_panel, panels_of
from textfs.report.comparison import methods_by_classifier
from textfs.report.shared_charts import size_lines
from textfs.runtime.display import safe
from textfs.runtime.files import replacing

_NO_DATE = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
_CHINESE_FONTS = ("Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei")


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in _NO_DATE:
        raise SettingsError(f"--figure cannot write {path}: end the name in .pdf, .svg or .png.")
    import_extra("matplotlib", "report", "--figure")


def write_figure(comparisons: Mapping[str, Comparison], path: Path) -> None:
    from matplotlib import font_manager, style
    from matplotlib.figure import Figure

    panels = [
        (f"{name}, {classifier}" if len(comparisons) > 1 else classifier, panel)
        for name, comparison in comparisons.items()
        for classifier, methods in methods_by_classifier(comparison).items()
        for panel in panels_of(size_lines(methods, "accuracy"))
    ]
    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)]
    own = {"font.family": fonts, "text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "textfs"}
    most, width, height = (4, 3.0, 2.7) if any(panel.others for _, panel in panels) else (3, 4.8, 3.4)
    columns = min(len(panels), most)
    rows = -(-len(panels) // columns)
    with style.context(["default", STYLE | own]):
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        for number, (title, panel) in enumerate(panels, start=1):
            axes = figure.add_subplot(
                rows, columns, number, title=safe(title), xlabel="terms kept", ylabel="accuracy (%)"
            )
            axes.legend(draw_panel(axes, panel, "sizes"), [safe(line.name) for line in panel.lines], fontsize=8)
        with replacing(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=300, metadata=_NO_DATE[path.suffix.lower()])
