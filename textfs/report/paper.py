"""An experiment's results for a paper: a table in any format, LaTeX among them, and a figure."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textfs.errors import SettingsError, import_extra
from textfs.experiments.comparison import Comparison, Ranking
from textfs.experiments.significance import SIGNIFICANT
from textfs.output.tables import text_output, write_records
from textfs.report.charts import STYLE, size_chart
from textfs.report.comparison import rows_by_classifier
from textfs.runtime.display import as_text, percent, safe
from textfs.runtime.files import replacing

_NO_DATE = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
_MOST_ACROSS = 4
_CHINESE_FONTS = ("Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei")
_ESCAPES = str.maketrans(
    {each: "\\" + each for each in "#$%&_{}"}
    | {each: f"{{{each}}}" for each in "[]*"}  # after a row's end, these would be taken for its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_PAGE = r"""% Compile this file alone with xelatex, or \input it in a paper that uses PACKAGES.
\expandafter\ifx\csname @classoptionslist\endcsname\relax
  \def\textfsbegin{\documentclass{article}\usepackage[landscape,margin=2cm]{geometry}\usepackage{PACKAGES}\begin{document}}
  \def\textfsend{\end{document}}
\else\def\textfsbegin{}\def\textfsend{}\fi
\textfsbegin
"""
_TABLE = r"""\begin{table}\centering
\caption{Held-out scores in percent, $\pm$ one standard deviation. The best is in bold.
$\dagger$: its accuracy
does not differ from the best at $p < %s$, by %s with Holm's correction for all pairs.}
\begin{tabular}{llr%s}
\toprule
%s
\midrule
%s
\bottomrule
\end{tabular}
\end{table}
\textfsend"""


def write_result(result: Any, format: str, output: Path | None) -> None:
    """A `Result`; for "tex", that of `compare`."""
    if format in ("table", "tex"):
        with text_output(output) as stream:
            print(latex_table(result) if format == "tex" else as_text(result.blocks()), file=stream)
    else:
        write_records(result.records(), format, output)


def latex_table(result: Comparison | Ranking) -> str:
    """A booktabs table, which compiles alone and can be the \\input of a paper."""
    if isinstance(result, Ranking):
        ranking, ranks = result, result.mean_ranks
        columns = [[_escaped(name), *_scores(each.rows, "accuracy")] for name, each in result.comparisons.items()]
        columns.append(["Mean rank", *(_bold(f"{rank:.2f}", rank == min(ranks)) for rank in ranks)])
    else:
        ranking, rows = Ranking({"": result}), result.rows
        names = {"accuracy": "Accuracy", "micro_f1": "Micro-F1", "macro_f1": "Macro-F1"}
        columns = [[name, *_scores(rows, key)] for key, name in names.items() if key in rows[0]]
        p_values = ("--" if row["best"] else f"{row['p_value']:.3f}".replace("0.000", "$<$0.001") for row in rows)
        columns.append(["$p$", *p_values])
    header, *body = (
        " & ".join([*map(_escaped, method), *cells]) + r" \\"
        for method, *cells in zip([["Selector", "Classifier", "Terms"], *ranking.methods()], *columns, strict=True)
    )
    tests = " or ".join(dict.fromkeys(each.test_name for each in ranking.comparisons.values()))
    table = _TABLE % (SIGNIFICANT, tests, "l" * len(columns), header, "\n".join(body))
    return _PAGE.replace("PACKAGES", "booktabs" if table.isascii() else "booktabs,ctex") + table


def _escaped(text: str) -> str:
    return safe(text).translate(_ESCAPES)


def _bold(cell: str, is_best: bool) -> str:
    return rf"\textbf{{{cell}}}" if is_best else cell


def _scores(rows: list[dict[str, Any]], key: str) -> list[str]:
    cells, best = [], max(row[key] for row in rows)
    for row in rows:
        is_best = math.isclose(row[key], best)
        dagger = r"$^\dagger$" if key == "accuracy" and row["verdict"] == "tie" and not is_best else ""
        cells.append(_bold(rf"{percent(row[key])} $\pm$ {percent(row[f'{key}_std'])}", is_best) + dagger)
    return cells


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in _NO_DATE:
        raise SettingsError(f"--figure cannot write {path}: end the name in .pdf, .svg or .png.")
    import_extra("matplotlib", "report", "--figure")


def write_figure(comparisons: Mapping[str, Comparison], path: Path) -> None:
    """Accuracy against vocabulary size, with panels for each corpus and classifier."""
    from matplotlib import font_manager, style
    from matplotlib.figure import Figure

    charts = {
        f"{name}, {classifier}" if len(comparisons) > 1 else classifier: size_chart(rows, "accuracy")
        for name, comparison in comparisons.items()
        for classifier, rows in rows_by_classifier(comparison).items()
    }
    panels = [(title, chart, curves) for title, chart in charts.items() for curves in chart.groups]
    fonts = ["DejaVu Sans", *sorted(set(font_manager.get_font_names()).intersection(_CHINESE_FONTS))]
    own = {"font.family": fonts, "text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "textfs"}
    across, down, suffix = min(len(panels), _MOST_ACROSS), math.ceil(len(panels) / _MOST_ACROSS), path.suffix.lower()
    with style.context(["default", STYLE, own]), replacing(path) as file:
        figure = Figure(figsize=(4 * across, 3 * down), layout="constrained")
        for number, (title, chart, curves) in enumerate(panels, start=1):
            axes = figure.add_subplot(down, across, number, title=safe(title))
            chart.draw(axes, curves)
            axes.legend(fontsize=8)
        figure.savefig(file, format=suffix[1:], dpi=300, metadata=_NO_DATE[suffix])
