"""What changed between two models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textfs.errors import CorpusError, listing
from textfs.experiments.evaluation import Evaluation
from textfs.experiments.significance import SIGNIFICANT, mcnemar
from textfs.model.model import Model
from textfs.runtime.display import Block, Result, Table, percent
from textfs.training import metrics


def _changes(old: list[str], new: list[str]) -> dict[str, list[str]]:
    before, after = set(old), set(new)
    return {
        "added": [each for each in new if each not in before],
        "removed": [each for each in old if each not in after],
    }


@dataclass(frozen=True, repr=False)
class Difference(Result):
    """`evaluations` are of the old and the new model on one corpus, or there are none."""

    old: Model
    new: Model
    evaluations: list[Evaluation]

    def to_dict(self) -> dict[str, Any]:
        """What `diff --json` prints. Terms are best first."""
        changes = {
            "classes": _changes(self.old.labels, self.new.labels),
            "terms": _changes(self.old.terms, self.new.terms),
        }
        return changes | {"scores": self._scores() if self.evaluations else None}

    def _scores(self) -> dict[str, Any]:
        rows = np.intersect1d(self.evaluations[0].unseen, self.evaluations[1].unseen)
        if not len(rows):
            raise CorpusError("One model or the other has seen every document: give documents that are new to both.")
        old, new = (replace(each, truth=each.truth[rows], predicted=each.predicted[rows]) for each in self.evaluations)
        was_right, is_right = (metrics.is_right(each.truth, each.predicted) for each in (old, new))
        classes: dict[str, dict[str, Any]] = {}
        for name, each in (("old_f1", old), ("new_f1", new)):
            scores = metrics.class_scores(each.truth, each.predicted, len(each.labels))
            for number in np.flatnonzero(scores.support):
                row = classes.setdefault(each.labels[number], {"support": int(scores.support[number])})
                row[name] = float(scores.f1[number])
        return {
            "documents": len(rows),
            "old": old.headline(),
            "new": new.headline(),
            "mended": int(np.count_nonzero(is_right > was_right)),
            "broken": int(np.count_nonzero(is_right < was_right)),
            "p_value": mcnemar(was_right, is_right),
            "classes": {label: row | {"change": row["new_f1"] - row["old_f1"]} for label, row in classes.items()},
        }

    def records(self) -> list[dict[str, Any]]:
        return [
            {"term": term, "change": kind}
            for kind, terms in _changes(self.old.terms, self.new.terms).items()
            for term in terms
        ]

    def blocks(self) -> Iterator[Block]:
        facts = self.to_dict()
        for kind in ("classes", "terms"):
            for change, names in facts[kind].items():
                yield f"{kind.capitalize()} {change}: {listing(names, 15) or 'none'}"
        if not (scores := facts["scores"]):
            yield "For scores, also give labelled documents that neither model has seen."
            return
        keys = metrics.measures(self.evaluations[0].truth)
        lines = [[name, *(percent(scores[name][key]) for key in keys)] for name in ("old", "new")]
        yield from ("", Table([f"{scores['documents']:,} new documents", *map(metrics.NAMES.__getitem__, keys)], lines))
        verdict = "is more than chance" if scores["p_value"] < SIGNIFICANT else "may be chance"
        verdict += f" (McNemar's p = {scores['p_value']:.2g})"
        yield f"{scores['mended']:,} documents mended and {scores['broken']:,} broken, which {verdict}."
        lines = [
            [label, row["support"], percent(row["old_f1"]), percent(row["new_f1"]), f"{100 * row['change']:+.1f}"]
            for label, row in sorted(scores["classes"].items(), key=lambda item: item[1]["change"])
        ]
        yield from ("", Table(["class", "documents", "old F1", "new F1", "change"], lines))
