"""What changed between two models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from textfs.corpus import Corpus, Document
from textfs.corpus.labels.corrections import text_cell
from textfs.errors import CorpusError, listing
from textfs.experiments.evaluation import Evaluation, evaluate_counts, given_labels
from textfs.experiments.significance import SIGNIFICANT, mcnemar
from textfs.model.judging import judge
from textfs.model.model import Model
from textfs.model.vocabulary import pushes_of
from textfs.runtime.display import Block, Result, Table, percent
from textfs.runtime.progress import current_observer
from textfs.runtime.workers import Workers
from textfs.settings import AnswerSettings
from textfs.text.batches import decoded
from textfs.text.counting import count_documents
from textfs.text.tallying import term_counts
from textfs.training import metrics

_MOST_MOVED = 15


def _changes(old: list[str], new: list[str]) -> dict[str, list[str]]:
    before, after = set(old), set(new)
    return {
        "added": [each for each in new if each not in before],
        "removed": [each for each in old if each not in after],
    }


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
        changes = {
            "classes": _changes(self.old.labels, self.new.labels),
            "terms": _changes(self.old.terms, self.new.terms),
        }
        answers = self.documents and {"documents": self.documents, "changed": len(self.changes) / self.documents}
        return changes | {
            "scores": self._scores() if self.evaluations else None,
            "rules": _changes(*(list(map(str, model.user_rules)) for model in (self.old, self.new))),
            "moved": self._moved(),
            "answers": answers or None,
        }

    def errors(self) -> list[dict[str, Any]]:
        """What `--errors` lists: the broken and the mended documents, or without labels, all whose answer changed."""
        listed = [row for row in self.changes if row["change"] != "changed" or not self.evaluations]
        return sorted(listed, key=lambda row: row["change"])

    def _moved(self) -> list[dict[str, Any]]:
        """Among the terms and classes of both, each term with the class for which its weight moved most."""
        terms, *rows = np.intersect1d(self.old.terms, self.new.terms, return_indices=True)
        labels, *columns = np.intersect1d(self.old.labels, self.new.labels, return_indices=True)
        old, new = (pushes_of(each)[np.ix_(*at)] for each, *at in zip((self.old, self.new), rows, columns, strict=True))
        moves = np.abs(new - old).round(5)
        largest = moves.max(axis=1, initial=0)
        return [
            {"term": str(terms[row]), "class": str(labels[label])}
            | {name: round(float(each[row, label]), 5) for name, each in (("old", old), ("new", new))}
            for row in np.argsort(-largest, kind="stable")[:_MOST_MOVED]
            if largest[row]
            for label in [moves[row].argmax()]
        ]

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
        for kind in ("classes", "terms", *["rules"] * any(facts["rules"].values())):
            for change, names in facts[kind].items():
                yield f"{kind.capitalize()} {change}: {listing(names, 15) or 'none'}"
        if (lent := [len(each.borrowed.words) if each.borrowed else 0 for each in (self.old, self.new)]) != [0, 0]:
            yield f"Borrowed words: {lent[0]:,} before, and {lent[1]:,} now. The weights below leave them out."
        if moved := [[row["term"], row["class"], f"{row['old']:.2f}", f"{row['new']:.2f}"] for row in facts["moved"]]:
            yield from ("", Table(["moved most", "class", "old weight", "new weight"], moved), "")
        if answers := facts["answers"]:
            share = percent(answers["changed"])
            yield f"The answer changes for {share}% of the documents: {len(self.changes):,} of {self.documents:,}."
        if not (scores := facts["scores"]):
            yield f"For scores, give labelled documents that neither model has seen. {self.unscored}".strip()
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


def answer_with_both(
    old: Model, new: Model, source: Iterable[Document], workers: Workers, encoding: str | None
) -> Difference:
    """The documents are read once, and counted once if the models make terms alike. With labels, they are scored."""
    if not (documents := list(source)):
        raise CorpusError("There are no documents to compare the models on: check the path.")
    counts = {text: count_documents(documents, text, workers, encoding) for text in dict.fromkeys([old.text, new.text])}
    summary = counts[new.text][1]
    summary = replace(summary, skipped=source.skipped, notes=source.notes) if isinstance(source, Corpus) else summary
    current_observer().read(source.name if isinstance(source, Corpus) else "the input", summary)
    is_labelled, evaluations, answers, verdicts = isinstance(source, Corpus), [], [], {}
    for model in (old, new):
        if is_labelled:
            evaluations.append(evaluate_counts(model, counts[model.text][0]))
            labels, decisions = evaluations[-1].labels, evaluations[-1].predicted
        else:
            labels, decisions = (
                model.labels,
                judge(model, term_counts(counts[model.text][0]), AnswerSettings()).decisions,
            )
        answers.append([sorted(given_labels(labels, decision)) for decision in decisions])
    if is_labelled:
        was, now = (metrics.is_right(each.truth, each.predicted) for each in evaluations)
        unseen = np.intersect1d(evaluations[0].unseen, evaluations[1].unseen)
        verdicts = {row: "mended" if now[row] else "broken" for row in unseen[(was != now)[unseen]].tolist()}
    join = (new.layout.label_separator or "|").join
    changes = [
        {"id": document.id, "text": text_cell(decoded(document, encoding)[0]), "label": join(document.labels)}
        | {"old": join(before), "new": join(after), "change": verdicts.get(row, "changed")}
        for row, (document, before, after) in enumerate(zip(documents, *answers, strict=True))
        if before != after
    ]
    return Difference(old, new, evaluations, len(documents), changes)
