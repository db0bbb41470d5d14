"""The same comparison on several corpora, and each row's mean rank over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import rankdata

from textfs.experiments.comparison import Comparison
from textfs.runtime.display import Block, Result, Table

_LAST = ("verdict", "smallest_tie")  # older columns keep their places


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    comparisons: dict[str, Comparison]

    @property
    def cells(self) -> int:
        return sum(each.cells for each in self.comparisons.values())

    @property
    def reused(self) -> int:
        return sum(each.reused for each in self.comparisons.values())

    @cached_property
    def mean_ranks(self) -> list[float]:
        """By accuracy, from 1 for the best. Ties share their ranks."""
        errors = np.round([[-row["accuracy"] for row in each.rows] for each in self.comparisons.values()], 12)
        return rankdata(errors, axis=1).mean(axis=0).tolist()

    def methods(self) -> list[list[str]]:
        """For each row, its selector, classifier and size."""
        methods = []
        for number, series in enumerate(next(iter(self.comparisons.values())).series):
            rows = [each.rows[number] for each in self.comparisons.values()]
            classifiers, asked = dict.fromkeys(row["classifier"] for row in rows), rows[0]["terms_asked"]
            methods.append([series.name, "/".join(classifiers), "-" if asked is None else f"{asked:,}"])
        return methods

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return [
            {"corpus": name, **{key: row[key] for key in row if key not in _LAST}, "mean_rank": rank} | row
            for name, comparison in self.comparisons.items()
            for row, rank in zip(comparison.rows, self.mean_ranks, strict=True)
        ]

    def records(self) -> list[dict[str, Any]]:
        return self.rows

    def blocks(self) -> Iterator[Block]:
        for name, comparison in self.comparisons.items():
            yield from (name, *comparison.blocks(), "")
        lines = []
        for number, (method, rank) in enumerate(zip(self.methods(), self.mean_ranks, strict=True)):
            standing = sum(each.rows[number]["verdict"] != "worse" for each in self.comparisons.values())
            lines.append([*method, f"{rank:.2f}", f"{standing} of {len(self.comparisons)}"])
        yield Table(["selector", "classifier", "asked", "mean rank", "best or tie"], lines)
