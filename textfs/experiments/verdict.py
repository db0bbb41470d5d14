"""Which row of a comparison is best, which cannot be told from it, and the smallest of those."""

from collections.abc import Mapping, Sequence
from typing import Any

from textfs.experiments.significance import SIGNIFICANT
from textfs.runtime.display import percent, plural

Row = Mapping[str, Any]


def verdict_keys(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """For each row, its `verdict` and whether it is the `smallest_tie`."""
    standing = [place for place, row in enumerate(rows) if row["p_value"] >= SIGNIFICANT]
    smallest = min(standing, key=lambda place: (rows[place]["terms"], -rows[place]["accuracy"]))
    return [
        {
            "verdict": "best" if row["best"] else "tie" if place in standing else "worse",
            "smallest_tie": place == smallest,
        }
        for place, row in enumerate(rows)
    ]


def verdict_sentences(rows: Sequence[Row]) -> list[str]:
    """`rows` have the keys above, and the `name` of their method."""
    best, smallest = (next(row for row in rows if row[key]) for key in ("best", "smallest_tie"))
    others = sorted((row for row in rows if not row["best"]), key=lambda row: -row["accuracy"])
    ties = [row for row in others if row["verdict"] == "tie"]
    with_classifier = len({row["classifier"] for row in rows}) > 1

    def behind(row: Row) -> str:
        gap = percent(best["accuracy"] - row["accuracy"])
        return f"{_listed([row], with_classifier)}, " + (
            "which scores the same" if gap == "0.0" else f"{gap} points behind"
        )

    first = f"The most accurate is {_listed([best], with_classifier)}, at {percent(best['accuracy'])}%"
    if not ties:
        nearest = [f"The nearest is {behind(row)}." for row in others[:1]]
        return [f"{first}, and its lead over every other row is more than chance.", *nearest]
    if len(ties) == len(others):
        sentences = [f"{first}, but this data cannot tell any other row from it."]
    else:
        worse = len(others) - len(ties)
        sentences = [
            f"{first}, but this data cannot tell it from {_listed(ties, with_classifier)}.",
            f"The other {'row is' if worse == 1 else f'{worse:,} rows are'} worse by more than chance.",
        ]
    if smallest is best:
        sentences.append("No smaller vocabulary ties with it.")
    else:
        sentences.append(f"The smallest vocabulary that ties is {behind(smallest)}.")
    remedy = "more documents" if best["splits"] == 1 else "more documents or --repeats"
    return [*sentences, f"A tie does not show that two rows are equal: {remedy} may part them."]


def _listed(rows: Sequence[Row], with_classifier: bool) -> str:
    """Each method once, with its sizes.

    >>> _listed([{"name": name, "terms": size} for name, size in [("rfe", 900), ("none", 5000), ("rfe", 50)]], False)
    'rfe with 50 or 900 terms, or all 5,000 terms'
    """
    methods: dict[tuple[str, str], list[int]] = {}
    for row in rows:
        methods.setdefault((row["name"], f" ({row['classifier']})" if with_classifier else ""), []).append(row["terms"])
    phrases = []
    for (name, classifier), sizes in methods.items():
        *smaller, largest = sorted(set(sizes))
        terms = (", ".join(f"{size:,}" for size in smaller) + " or ") * bool(smaller) + plural(largest, "term")
        phrases.append(f"{'all' if name == 'none' else f'{name} with'} {terms}{classifier}")
    return ", ".join(phrases[:-1]) + ", or " * (len(phrases) > 1) + phrases[-1]
