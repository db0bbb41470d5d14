"""A comparison as a booktabs table, which compiles alone and can be the \\input of a paper."""

from typing import Any

from textfs.experiments.comparison import Comparison
from textfs.experiments.ranking import Ranking
from textfs.experiments.significance import SIGNIFICANT
from textfs.runtime.display import percent, safe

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


def escaped(text: str) -> str:
    return safe(text).translate(_ESCAPES)


def _score(row: dict[str, Any], key: str, is_best: bool, is_tied: bool = False) -> str:
    score = rf"{percent(row[key])} $\pm$ {percent(row[f'{key}_std'])}"
    return rf"\textbf{{{score}}}" if is_best else score + r"$^\dagger$" * is_tied


def _accuracies(rows: list[dict[str, Any]]) -> list[str]:
    best = max(round(row["accuracy"], 12) for row in rows)
    return [_score(row, "accuracy", round(row["accuracy"], 12) == best, row["verdict"] == "tie") for row in rows]


def latex_table(result: Comparison | Ranking) -> str:
    ranking = result if isinstance(result, Ranking) else Ranking({"": result})
    if isinstance(result, Ranking):
        columns = [(escaped(name), _accuracies(each.rows)) for name, each in result.comparisons.items()]
        ranks = result.mean_ranks
        columns.append(
            ("Mean rank", [rf"\textbf{{{each:.2f}}}" if each == min(ranks) else f"{each:.2f}" for each in ranks])
        )
    else:
        rows, columns = result.rows, [("Accuracy", _accuracies(result.rows))]
        for key, name in (("micro_f1", "Micro-F1"), ("macro_f1", "Macro-F1")):
            if key in rows[0]:
                columns.append((name, [_score(row, key, row[key] == max(each[key] for each in rows)) for row in rows]))
        shown = ("--" if row["best"] else f"{row['p_value']:.3f}".replace("0.000", "$<$0.001") for row in rows)
        columns.append(("$p$", list(shown)))
    header = ["Selector", "Classifier", "Terms", *(name for name, _ in columns)]
    body = [
        [*map(escaped, method), *(cells[row] for _, cells in columns)] for row, method in enumerate(ranking.methods())
    ]
    tests = " or ".join(dict.fromkeys(each.test_name for each in ranking.comparisons.values()))
    lines = [
        r"\begin{table}\centering",
        r"\caption{Held-out scores in percent, $\pm$ one standard deviation. The best is in bold.",
        r"$\dagger$: its accuracy",
        rf"does not differ from the best at $p < {SIGNIFICANT}$, by {tests} with Holm's correction for all pairs.}}",
        rf"\begin{{tabular}}{{llr{'l' * len(columns)}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *(" & ".join(cells) + r" \\" for cells in body),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
        r"\textfsend",
    ]
    table = "\n".join(lines) + "\n"
    return _PAGE.replace("PACKAGES", "booktabs" if table.isascii() else "booktabs,ctex") + table
