"""What is wrong with a corpus, and what to do about it. Documents are given by id."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus import Corpus, Document
from textfs.corpus.checks import check_labels, check_texts
from textfs.corpus.document import Disagreement
from textfs.corpus.votes import text_cell
from textfs.experiments.evaluation import texts_of
from textfs.experiments.survey import ClassSize, Entry, Part, groups
from textfs.progress import stage
from textfs.runtime.display import Block, Result, Table, column_names, percent, plural
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings, TextSettings, TrainSettings
from textfs.text.counts import count_documents
from textfs.text.near_copies import SKETCH_SIZE, cluster
from textfs.text.noise import RepeatedLine, drop_pattern, with_boilerplate, with_stopwords
from textfs.text.normalization import normalize
from textfs.training.folds import Folds

_TINY_CLASS = 10
_RARE_CLASS_RATIO = 20
_FOLDS = 3
_GAPS = re.compile(r"[\s\u200b-\u200d\u2060\ufeff]")
# The SVM aims at +1 for the right class and -1 for the others, so this is half of a complete reversal.
_LEAST_MARGIN = 1.0


@dataclass(frozen=True)
class Leak:
    """A test document, and a training document that gives it away."""

    test: str
    train: str


@dataclass(frozen=True)
class Overlap:
    """`documents` test documents occur in training, and `unseen` distinct test texts do not."""

    documents: int
    unseen: int
    copies: list[Leak]
    near_copies: list[Leak]
    unknown_labels: list[str]


@dataclass(frozen=True)
class Suspect:
    """`margin` is how far the score of `predicted` is above that of `label`."""

    id: str
    label: str
    predicted: str
    margin: float


@dataclass(frozen=True)
class Agreement:
    """How far cross-validation agrees with the labels. It puts the `suspects` firmly in another class."""

    documents: int
    accuracy: float
    suspects: list[Suspect]


class Advice(NamedTuple):
    """`topic` is a fixed key for programs; `finding` and `action` are for people."""

    topic: str
    finding: str
    action: str


class Listing(NamedTuple):
    """One kind of finding. `quoted` has a training document's id for each row, so that a page can show its text."""

    title: str
    header: list[str]
    rows: Sequence[Sequence]
    quoted: Sequence[str] = ()
    most: int = 10


_NO_OVERLAP = Overlap(0, 0, [], [], [])


@dataclass(frozen=True, repr=False)
class Audit(Result):
    train: Part
    test: Part | None
    near_duplicates: list[list[Entry]]
    label_conflicts: list[list[Entry]]
    overlap: Overlap | None
    repeated_lines: list[RepeatedLine]
    cross_validation: Agreement | None

    @property
    def parts(self) -> dict[str, Part]:
        return {"training": self.train, "test": self.test} if self.test else {"training": self.train}

    @property
    def labels(self) -> list[str]:
        return list(column_names(part.classes for part in self.parts.values()))

    @property
    def tiny_classes(self) -> list[str]:
        """Too few distinct training documents to learn from: outright, or beside the largest class."""
        sizes = {label: size.distinct for label, size in self.train.classes.items()}
        least = max(_TINY_CLASS, max(sizes.values(), default=0) / _RARE_CLASS_RATIO)
        return [label for label in sizes if sizes[label] < least]

    @property
    def similar_labels(self) -> list[list[str]]:
        """Groups of labels, of both parts, that differ only in case, width or spacing."""
        found = defaultdict(list)
        for label in self.labels:
            found[_GAPS.sub("", normalize(label))].append(label)
        return [group for group in found.values() if len(group) > 1]

    @property
    def suspects(self) -> list[Suspect]:
        return self.cross_validation.suspects if self.cross_validation else []

    @property
    def disagreements(self) -> list[Disagreement]:
        return [each for part in self.parts.values() for each in part.corpus.disagreements]

    def faults(self, kind: str) -> list[Any]:
        """What reading both parts found "damaged" or "empty", or "skipped"."""
        return [each for part in self.parts.values() for each in getattr(part.summary, kind)]

    def to_dict(self) -> dict[str, Any]:
        facts = {
            "train": self.train.facts(),
            "test": self.test.facts() if self.test else None,
            "tiny_classes": self.tiny_classes,
            "similar_labels": self.similar_labels,
            "near_duplicates": _members(self.near_duplicates),
            "label_conflicts": _members(self.label_conflicts),
            "overlap": self.overlap,
            "repeated_lines": self.repeated_lines,
            "cross_validation": self.cross_validation,
            "advice": self.records(),
        }
        return json.loads(json.dumps(facts, default=asdict))

    def records(self) -> list[dict[str, Any]]:
        return [each._asdict() for each in advise(self)]

    def opening(self) -> Iterator[str]:
        """What was read."""
        for role, part in self.parts.items():
            summary = part.summary
            encodings = ", ".join(f"{count:,} {name}" for name, count in summary.encodings.most_common())
            end = f" ({encodings})." if encodings else "."
            yield (
                f"{role.title()} corpus {part.corpus.name}: {plural(summary.documents, 'document')}, "
                f"{part.distinct:,} distinct, {plural(len(part.classes), 'class')}{end}"
            )
            yield from (f"  {line}" for line in part.corpus.notes)

    def agreement(self) -> str:
        if not self.cross_validation:
            return (
                "Labels were not cross-validated: that takes terms, and two classes of a few distinct documents each."
            )
        agreed, documents = percent(self.cross_validation.accuracy), self.cross_validation.documents
        return f"Cross-validation agrees with {agreed}% of the labels of {plural(documents, 'document')}."

    def listings(self, verbose: bool = False) -> Iterator[Listing]:
        """Some may be empty. The suspects are last."""

        def grouped(title: str, found: list[list[str]], quoted: Sequence[str] = ()) -> Listing:
            rows = [[len(ids), ", ".join(ids if verbose or len(ids) <= 3 else [*ids[:3], "..."])] for ids in found]
            return Listing(title, ["copies", "documents"], rows, quoted)

        overlap, rows = self.overlap or _NO_OVERLAP, []
        remarks = dict.fromkeys(self.tiny_classes, "tiny") | dict.fromkeys(overlap.unknown_labels, "not in training")
        for label in self.labels:
            size, *in_test = (part.classes.get(label, ClassSize(0, 0)) for part in self.parts.values())
            counts = [*astuple(size), *(each.documents for each in in_test)]
            rows.append([label, *map("{:,}".format, counts), remarks.get(label, "")])
        yield Listing("Classes", ["class", "documents", "distinct", *list(self.parts)[1:], ""], rows, most=50)
        rows = [[", ".join(map(repr, group))] for group in self.similar_labels]
        yield Listing("Labels spelled in several ways", ["spellings"], rows)

        for kind in ("damaged", "empty"):
            yield Listing(f"{kind.title()} documents", ["document"], [[name] for name in self.faults(kind)])
        yield Listing("Skipped", ["reason", "item"], [[each.reason, each.id] for each in self.faults("skipped")])
        for role, part in self.parts.items():
            quoted = [ids[0] for ids in part.duplicates if part is self.train]
            yield grouped(f"Texts with duplicates in the {role} corpus", part.duplicates, quoted)
        for title, found in (
            ("Groups of near duplicates", self.near_duplicates),
            ("Texts under more than one label", self.label_conflicts),
        ):
            quoted = [first.id if first.fingerprint in self.train.sketches else "" for first, *_ in found]
            yield grouped(title, [[f"{each.id} ({each.label})" for each in group] for group in found], quoted)
        rows = [[each.id, ", ".join(each.votes), each.label, "tie" if each.tied else ""] for each in self.disagreements]
        yield Listing("Annotators' disagreements", ["document", "votes", "label", ""], rows)
        for title, leaks in (("occur in", overlap.copies), ("nearly match one in", overlap.near_copies)):
            quoted = [each.train for each in leaks]
            yield Listing(f"Test documents that {title} training", ["test", "training"], [*map(astuple, leaks)], quoted)
        rows = [[f"{each.documents:,}", each.line, each.label, percent(each.share)] for each in self.repeated_lines]
        header = ["documents", "line (0 is any number)", "commonest class", "% in it"]
        yield Listing("Lines repeated across training documents", header, rows, most=20)
        rows = [[f"{each.margin:.2f}", each.label, each.predicted, each.id] for each in self.suspects]
        quoted = [each.id for each in self.suspects]
        yield Listing("Possibly mislabelled", ["margin", "label", "looks like", "document"], rows, quoted)

    def blocks(self, verbose: bool = False) -> Iterator[Block]:
        def listed(listing: Listing) -> list[Block]:
            title, header, rows, _, most = listing
            shown = rows if verbose else rows[:most]
            note = f" (the first {most}; -v lists all)" if len(shown) < len(rows) else ""
            return ["", f"{title}: {len(rows):,}{note}", Table(header, shown)] if rows else []

        *others, suspected = map(listed, self.listings(verbose))
        yield from chain(self.opening(), *others, ["", self.agreement()], suspected)
        advice = advise(self)
        yield from ("", "What to do" if advice else "Nothing needs mending.")
        yield from (f"{number:>2}. {each.finding}. {each.action}" for number, each in enumerate(advice, start=1))


def advise(audit: Audit) -> list[Advice]:
    """One entry for each kind of finding, the most harmful first."""
    overlap, advice = audit.overlap or _NO_OVERLAP, []

    def note(topic: str, found: Sequence | int, noun: str, finding: str, action: str) -> None:
        """`finding` has a place for the number of things `found`, with their `noun`."""
        if found:
            count = plural(found if isinstance(found, int) else len(found), noun)
            advice.append(Advice(topic, finding.format(count), action))

    note(
        "too_few_classes",
        sum(size.distinct > 0 for size in audit.train.classes.values()) < 2,
        "",
        "Fewer than two classes hold any text",
        "Training needs two. Check the folders, or --text-column and --label-column.",
    )
    note(
        "similar_labels",
        audit.similar_labels,
        "label",
        "{} spelled in several ways that differ only in case, width or spacing",
        "Each spelling is a class of its own. If they mean the same, spell them alike.",
    )
    note(
        "unknown_labels",
        overlap.unknown_labels,
        "test label",
        "{} missing from training",
        "No model can give these. Mend their spelling, or add training documents for them.",
    )
    note(
        "label_conflicts",
        audit.label_conflicts,
        "text",
        "{} under more than one label",
        "Choose one label for each and delete the other copies.",
    )
    note(
        "disagreements",
        audit.disagreements,
        "document",
        "{} on which annotators disagree, with " + plural(sum(each.tied for each in audit.disagreements), "tie"),
        "The majority decides, and in a tie the later file, or else the first vote. "
        "Read the ties, and mend or add a vote.",
    )
    note(
        "suspects",
        audit.suspects,
        "document",
        "{} possibly mislabelled",
        "Read them from the top and relabel the wrong ones. If one pair of classes keeps coming up, merge the two.",
    )
    note(
        "tiny_classes",
        audit.tiny_classes,
        "tiny class",
        "{}",
        "Add documents, merge the classes, or leave them out with --classes. Judge by macro-F1, not accuracy.",
    )
    note(
        "overlap",
        overlap.copies,
        "test document",
        "{} also in training",
        'They flatter a model. Trust the "unseen" scores of evaluate, or remove them from the test corpus.',
    )
    note(
        "near_overlap",
        overlap.near_copies,
        "test document",
        "{} nearly the same as one in training",
        'They still count as "unseen". For a stricter score, read "without near copies" in train --test.',
    )
    note(
        "duplicates",
        audit.train.extra_copies,
        "duplicate",
        "{} in training",
        "Nothing is needed: train keeps one copy of a text for each label, unless given --keep-duplicates.",
    )
    note(
        "test_duplicates",
        audit.test.extra_copies if audit.test else 0,
        "duplicate",
        "{} in the test corpus",
        "Each copy counts in the overall scores. Remove them to weigh every text alike.",
    )
    note(
        "near_duplicates",
        audit.near_duplicates,
        "group",
        "{} of near duplicates in training",
        "Keep one of each group: train keeps them all, and they can fall on both sides of --holdout or a fold.",
    )
    note(
        "repeated_lines",
        audit.repeated_lines,
        "line",
        "{} repeated across many documents",
        "A model can learn these in place of the subject. Drop them all with --strip boilerplate, or some as with "
        f"--drop-lines '{drop_pattern(audit.repeated_lines)}'",
    )
    note(
        "damaged",
        audit.faults("damaged"),
        "damaged document",
        "{}",
        "Their good text is used. If one is unreadable, fetch it again or name its encoding with --encoding.",
    )
    note(
        "empty",
        audit.faults("empty"),
        "empty document",
        "{}",
        "Training ignores them. Restore their text, or delete them.",
    )
    note(
        "skipped",
        audit.faults("skipped"),
        "item",
        "{} skipped",
        "If any is a real document, save it as plain text in a class folder, or give its row one label.",
    )
    encodings = ({name.removesuffix("-sig") for name in part.summary.encodings} for part in audit.parts.values())
    note(
        "encodings",
        any(len(names - {"ascii"}) > 1 for names in encodings),
        "",
        "Mixed encodings",
        "Each file is read in its own. A very short one can be misjudged: if all share one, give --encoding.",
    )
    return advice


def audit_corpus(train: Corpus, test: Corpus | None, text: TextSettings, run: RunSettings, seed: int = 0) -> Audit:
    """Examine a training corpus, and a test corpus if there is one. Each is read once."""
    with Workers(run) as workers:
        text = with_boilerplate(text, train, workers, train.settings.encoding)
        training = Part(train, text, workers, for_training=True)
        check_labels(train)
        check_texts(train, text.strip)
        testing, entries, sketches = None, training.entries, training.sketches
        if test is not None:
            testing = Part(test, text, workers, for_training=False)
            entries, sketches = entries + testing.entries, sketches | testing.sketches
        agreement = None if train.layout.label_sets else _agreement(training, text, workers, seed)

    texts = sorted(sketches)
    clusters = cluster(np.array([sketches[each] for each in texts], np.uint32).reshape(-1, SKETCH_SIZE))
    cluster_of = dict(zip(texts, clusters.tolist(), strict=True))
    near = groups((group[0] for group in groups(training.entries)), lambda entry: cluster_of[entry.fingerprint])
    return Audit(
        train=training,
        test=testing,
        near_duplicates=[group for group in near if len(group) > 1],
        label_conflicts=[group for group in groups(entries) if _disagrees(group)],
        overlap=_overlap(training, testing, cluster_of) if testing else None,
        repeated_lines=training.lines.repeated(),
        cross_validation=agreement,
    )


def suspects(corpus: Corpus, audit: Audit) -> list[dict[str, Any]]:
    """With their texts. With their labels mended, they are a source of corrections."""
    texts = texts_of(corpus, {each.id for each in audit.suspects})
    return [{"id": each.id, "text": text_cell(texts[each.id])} | asdict(each) for each in audit.suspects]


def _members(found: list[list[Entry]]) -> list[list[dict[str, str]]]:
    return [[{"id": entry.id, "label": entry.label} for entry in group] for group in found]


def _disagrees(group: list[Entry]) -> bool:
    return len({entry.label for entry in group}) > 1


def _overlap(training: Part, testing: Part, cluster_of: dict[int, int]) -> Overlap:
    same = {text: name for name, _, text in reversed(training.entries)}
    similar = {cluster_of[text]: name for name, _, text in reversed(training.entries)}
    copies, near_copies = [], []
    for name, _, text in testing.entries:
        if text in same:
            copies.append(Leak(name, same[text]))
        elif cluster_of[text] in similar:
            near_copies.append(Leak(name, similar[cluster_of[text]]))
    unknown = sorted(testing.classes.keys() - {label for label, size in training.classes.items() if size.distinct})
    new_blank = bool(testing.summary.empty) and not training.summary.empty  # to `evaluate`, one more text
    return Overlap(len(copies), len(testing.sketches.keys() - same) + new_blank, copies, near_copies, unknown)


def _agreement(training: Part, text: TextSettings, workers: Workers, seed: int) -> Agreement | None:
    """On one copy of each text that has one label, in the classes that every fold can learn."""
    entries = [group[0] for group in groups(training.entries) if not _disagrees(group)]
    sizes = Counter(entry.label for entry in entries)
    learnable = {label for label in sizes if sizes[label] >= _FOLDS}
    if len(learnable) < 2:
        return None
    entries.sort(key=lambda entry: entry.fingerprint)  # an order that does not depend on the files'
    excerpts = (Document(name, training.excerpts[own], label) for name, label, own in entries if label in learnable)
    as_they_are = replace(text, drop_lines=None, simplify=False, strip=(), boilerplate=())
    corpus = count_documents(excerpts, as_they_are, workers)[0].grouped()
    workers.release()
    with stage("Cross-validating"):
        folds = Folds(with_stopwords(corpus), seed, count=_FOLDS)
        svm = TrainSettings(selector="none", classifier="svm", seed=seed)
        rows, scores = next(folds.scores(svm, [0], np.inf)).answered()
    if not len(rows):
        return None
    labels, y, predicted = folds.dataset.labels, folds.dataset.y[rows], scores.argmax(axis=1)
    margins = scores.max(axis=1) - scores[np.arange(len(rows)), y]
    found = [
        Suspect(corpus.ids[rows[at]], labels[y[at]], labels[predicted[at]], round(float(margins[at]), 3))
        for at in np.argsort(-margins, kind="stable")
        if margins[at] >= _LEAST_MARGIN
    ]
    return Agreement(len(rows), float(np.mean(predicted == y)), found)
