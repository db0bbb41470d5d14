"""What changed between two models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from textfs.corpus import Corpus, Document
from textfs.corpus.votes import text_cell
from textfs.errors import CorpusError, listing
from textfs.experiments.evaluation import Evaluation, evaluate_counts, given_labels, joined, percents
from textfs.experiments.significance import SIGNIFICANT, mcnemar
from textfs.model.model import Model
from textfs.model.parts import judge
from textfs.model.vocabulary import pushes_of
from textfs.progress import current_observer
from textfs.runtime.display import Block, Result, Table, percent
from textfs.runtime.workers import Workers
from textfs.settings import AnswerSettings
from textfs.text.batches import decoded
from textfs.text.counts import count_documents, term_counts
from textfs.training import metrics

ALL_SEEN = "One model or the other has seen every document: give documents that are new to both."

_MOST_MOVED = 15
_FEWEST_FOUND = 6  # to miss all of so many is beyond chance


def _changes(old: list[str], new: list[str]) -> dict[str, list[str]]:
    before, now = set(old), set(new)
    return {"added": [name for name in new if name not in before], "removed": [name for name in old if name not in now]}


def _rights(old: Evaluation, new: Evaluation) -> tuple[np.ndarray, ...]:
    """The rows that are new to both models, and for each model whether it got them right."""
    rows = np.intersect1d(old.unseen, new.unseen)
    return rows, *(metrics.is_right(each.truth, each.predicted)[rows] for each in (old, new))


@dataclass(frozen=True, repr=False)
class Difference(Result):
    """`evaluations` are of the old and the new model on one corpus, or there are none, and `unscored` may say why.

    Of the `documents` that both answered, `changes` has a row for each with another answer.
    """

    old: Model
    new: Model
    evaluations: list[Evaluation]
    documents: int = 0
    changes: list[dict[str, Any]] = field(default_factory=list)
    unscored: str = ""

    def to_dict(self) -> dict[str, Any]:
        """What `diff --json` prints. Terms are best first."""
        old, new, documents = self.old, self.new, self.documents
        return {
            "classes": _changes(old.labels, new.labels),
            "terms": _changes(old.terms, new.terms),
            "scores": self._scores() if self.evaluations else None,
            "rules": _changes(list(map(str, old.user_rules)), list(map(str, new.user_rules))),
            "policy": _changes(old.policy.flags(), new.policy.flags()),
            "moved": self._moved(),
            "answers": {"documents": documents, "changed": len(self.changes) / documents} if documents else None,
        }

    def errors(self) -> list[dict[str, Any]]:
        """What `--errors` lists: the broken and the mended documents, or without labels, all whose answer changed."""
        listed = [row for row in self.changes if row["change"] != "changed" or not self.evaluations]
        return sorted(listed, key=lambda row: row["change"])

    def is_scored(self) -> bool:
        return bool(self.evaluations and len(_rights(*self.evaluations)[0]))

    def faults(self) -> str:
        """Why the new model should not replace the old, if it should not. No policy is applied to either."""
        lost, faults = _changes(self.old.labels, self.new.labels)["removed"], []
        if self.is_scored():
            scores, old = self._scores(), self.evaluations[0]
            if scores["broken"] > scores["mended"] and scores["p_value"] < SIGNIFICANT:
                before, now = (percent(scores[each]["accuracy"]) for each in ("old", "new"))
                faults.append(f"is worse beyond chance, with an accuracy of {now}% against {before}%")
            # A class that is still listed is lost all the same if none of its documents is found any more.
            for label, row in old.classes(_rights(*self.evaluations)[0]).items():
                if row["recall"] * row["support"] >= _FEWEST_FOUND and not scores["classes"][label]["new_f1"]:
                    lost.append(label)
        if lost:
            faults.append(f"has lost {listing(list(dict.fromkeys(lost)))}")
        return f"The new model {', and '.join(faults)}." if faults else ""

    def _moved(self) -> list[dict[str, Any]]:
        """Among the terms and classes of both, each term with the class for which its weight moved most."""
        terms, old_rows, new_rows = np.intersect1d(self.old.terms, self.new.terms, return_indices=True)
        labels, old_columns, new_columns = np.intersect1d(self.old.labels, self.new.labels, return_indices=True)
        old, new = pushes_of(self.old)[old_rows][:, old_columns], pushes_of(self.new)[new_rows][:, new_columns]
        moves, moved = np.abs(new - old).round(5), []
        for row in np.argsort(-moves.max(axis=1, initial=0), kind="stable")[:_MOST_MOVED]:
            if moves[row].any():
                label = moves[row].argmax()
                before, after = (round(float(each[row, label]), 5) for each in (old, new))
                moved.append({"term": str(terms[row]), "class": str(labels[label]), "old": before, "new": after})
        return moved

    def _scores(self) -> dict[str, Any]:
        old, new = self.evaluations
        rows, was_right, is_right = _rights(old, new)
        if not len(rows):
            raise CorpusError(ALL_SEEN)
        classes, now = {}, new.classes(rows)
        for label, row in old.classes(rows).items():
            before, after = row["f1"], now[label]["f1"]
            classes[label] = {"support": row["support"], "old_f1": before, "new_f1": after, "change": after - before}
        return {
            "documents": len(rows),
            "old": old.headline(rows),
            "new": new.headline(rows),
            "mended": int(np.sum(is_right > was_right)),
            "broken": int(np.sum(is_right < was_right)),
            "p_value": mcnemar(was_right, is_right),
            "classes": classes,
        }

    def records(self) -> list[dict[str, Any]]:
        return [
            {"term": term, "change": kind}
            for kind, terms in _changes(self.old.terms, self.new.terms).items()
            for term in terms
        ]

    def blocks(self) -> Iterator[Block]:
        facts = self.to_dict()
        for kind in "classes", "terms", *(kind for kind in ("rules", "policy") if any(facts[kind].values())):
            for change, names in facts[kind].items():
                yield f"{kind.capitalize()} {change}: {listing(names, 15) or 'none'}"
        before, now = (each.describe()["borrowed"] for each in (self.old, self.new))
        if before or now:
            yield f"Borrowed words: {before:,} before, and {now:,} now. The weights below leave them out."
        moved = [[row["term"], row["class"], f"{row['old']:.2f}", f"{row['new']:.2f}"] for row in facts["moved"]]
        if moved:
            yield from ("", Table(["moved most", "class", "old weight", "new weight"], moved), "")
        if self.documents:
            share = percent(facts["answers"]["changed"])
            yield f"The answer changes for {share}% of the documents: {len(self.changes):,} of {self.documents:,}."
        scores = facts["scores"]
        if not scores:
            yield f"For scores, give labelled documents that neither model has seen. {self.unscored}".strip()
            return
        both = {"old": scores["old"], "new": scores["new"]}
        yield from ("", self.evaluations[0].table(f"{scores['documents']:,} new documents", both))
        verdict = "is more than chance" if scores["p_value"] < SIGNIFICANT else "may be chance"
        yield (
            f"{scores['mended']:,} documents mended and {scores['broken']:,} broken, "
            f"which {verdict} (McNemar's p = {scores['p_value']:.2g})."
        )
        lines = [
            [label, row["support"], *percents(row, "old_f1", "new_f1"), f"{100 * row['change']:+.1f}"]
            for label, row in sorted(scores["classes"].items(), key=lambda item: item[1]["change"])
        ]
        yield from ("", Table(["class", "documents", "old F1", "new F1", "change"], lines))


def answer_with_both(
    old: Model, new: Model, source: Iterable[Document], workers: Workers, encoding: str | None
) -> Difference:
    """The documents are read once, and counted once if the models make terms alike. With labels, they are scored."""
    documents = list(source)
    if not documents:
        raise CorpusError("There are no documents to compare the models on: check the path.")
    for_new, summary = count_documents(documents, new.text, workers, encoding)
    for_old = for_new if old.text == new.text else count_documents(documents, old.text, workers, encoding)[0]
    both, evaluations, verdicts = ((old, for_old), (new, for_new)), [], {}
    if isinstance(source, Corpus):
        current_observer().read(source.name, replace(summary, skipped=source.skipped, notes=source.notes))
        evaluations = [evaluate_counts(*pair) for pair in both]
        rows, was_right, is_right = _rights(*evaluations)
        verdicts = dict.fromkeys(rows[is_right > was_right], "mended")
        verdicts |= dict.fromkeys(rows[is_right < was_right], "broken")
        answers = [given_labels(each.labels, each.predicted) for each in evaluations]
    else:
        current_observer().read("the input", summary)
        answers = [
            given_labels(model.labels, judge(model, term_counts(counted), AnswerSettings()).decisions)
            for model, counted in both
        ]
    changes = [
        {
            "id": document.id,
            "text": text_cell(decoded(document, encoding)[0]),
            "label": joined(new, document.labels),
            "old": joined(new, before),
            "new": joined(new, after),
            "change": verdicts.get(row, "changed"),
        }
        for row, (document, before, after) in enumerate(zip(documents, *answers, strict=True))
        if before != after
    ]
    return Difference(old, new, evaluations, len(documents), changes)
