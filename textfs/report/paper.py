"""An experiment's results for a paper: a table in any format, LaTeX among them."""

import math
from pathlib import Path
from typing import Any

from textfs.experiments.comparison import Comparison, Ranking
from textfs.experiments.significance import SIGNIFICANT
from textfs.output.tables import text_output, write_records
from textfs.runtime.display import as_text, percent, safe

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
Asked: the most terms allowed. Kept: the mean number selected.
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
        ranking, ranks, columns = result, result.mean_ranks, []
        for name, each in result.comparisons.items():
            columns += [[_escaped(name), *_scores(each.rows, "accuracy")], _kept(each.rows)]
        columns.append(["Mean rank", *(_bold(f"{rank:.2f}", rank == min(ranks)) for rank in ranks)])
    else:
        ranking, rows = Ranking({"": result}), result.rows
        names = {"accuracy": "Accuracy", "micro_f1": "Micro-F1", "macro_f1": "Macro-F1"}
        columns = [_kept(rows), *([name, *_scores(rows, key)] for key, name in names.items() if key in rows[0])]
        p_values = ("--" if row["best"] else f"{row['p_value']:.3f}".replace("0.000", "$<$0.001") for row in rows)
        columns.append(["$p$", *p_values])
    header, *body = (
        " & ".join([*map(_escaped, method), *cells]) + r" \\"
        for method, *cells in zip([["Selector", "Classifier", "Asked"], *ranking.methods()], *columns, strict=True)
    )
    tests = " or ".join(dict.fromkeys(each.test_name for each in ranking.comparisons.values()))
    alignment = "".join("r" if column[0] == "Kept" else "l" for column in columns)
    table = _TABLE % (SIGNIFICANT, tests, alignment, header, "\n".join(body))
    page = _PAGE if ranking is result else _PAGE.replace("landscape,", "")  # one corpus makes a long, narrow table
    return page.replace("PACKAGES", "booktabs" if table.isascii() else "booktabs,ctex") + table


def _kept(rows: list[dict[str, Any]]) -> list[str]:
    return ["Kept", *(f"{row['terms']:,}" for row in rows)]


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
