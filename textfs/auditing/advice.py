"""What to do about each finding."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from textfs.runtime.display import plural
from textfs.text.repeated_lines import drop_pattern

if TYPE_CHECKING:
    from textfs.auditing.findings import Audit


class Advice(NamedTuple):
    """`topic` is a fixed key for programs; `finding` and `action` are for people."""

    topic: str
    finding: str
    action: str


def advise(audit: "Audit") -> list[Advice]:
    """One entry for each kind of finding, the most harmful first."""
    return [*_on_labels(audit), *_on_overlap(audit), *_on_content(audit), *_on_reading(audit)]


def _on_labels(audit: "Audit") -> Iterator[Advice]:
    if sum(size.distinct > 0 for size in audit.train.classes.values()) < 2:
        yield Advice(
            "too_few_classes",
            "Fewer than two classes hold any text",
            "Training needs two. Check the folders, or --text-column and --label-column.",
        )
    if audit.overlap and audit.overlap.unknown_labels:
        yield Advice(
            "unknown_labels",
            f"{plural(len(audit.overlap.unknown_labels), 'test label')} missing from training",
            "No model can give these. Mend their spelling, or add training documents for them.",
        )
    if audit.label_conflicts:
        yield Advice(
            "label_conflicts",
            f"{plural(len(audit.label_conflicts), 'text')} under more than one label",
            "Choose one label for each and delete the other copies.",
        )
    if disputed := [each for part in audit.parts for each in part.disagreements]:
        yield Advice(
            "disagreements",
            f"{plural(len(disputed), 'document')} on which annotators disagree, "
            f"with {plural(sum(each.tied for each in disputed), 'tie')}",
            "The majority decides, and in a tie the later file, or else the first vote. "
            "Read the ties, and mend or add a vote.",
        )
    if audit.cross_validation and audit.cross_validation.suspects:
        yield Advice(
            "suspects",
            f"{plural(len(audit.cross_validation.suspects), 'document')} possibly mislabelled",
            "Read them from the top and relabel the wrong ones. If one pair of classes keeps coming up, merge the two.",
        )
    if audit.tiny_classes:
        yield Advice(
            "tiny_classes",
            plural(len(audit.tiny_classes), "tiny class"),
            "Add documents, merge the classes, or leave them out with --classes. Judge by macro-F1, not accuracy.",
        )


def _on_overlap(audit: "Audit") -> Iterator[Advice]:
    if audit.overlap and audit.overlap.copies:
        yield Advice(
            "overlap",
            f"{plural(audit.overlap.documents, 'test document')} also in training",
            'They flatter a model. Trust the "unseen" scores of evaluate, or remove them from the test corpus.',
        )
    if audit.overlap and audit.overlap.near_copies:
        yield Advice(
            "near_overlap",
            f"{plural(len(audit.overlap.near_copies), 'test document')} nearly the same as one in training",
            'They still count as "unseen". For a stricter score, read "without near copies" in train --test.',
        )


def _on_content(audit: "Audit") -> Iterator[Advice]:
    if audit.train.duplicates:
        yield Advice(
            "duplicates",
            f"{plural(audit.train.extra_copies, 'duplicate')} in training",
            "Nothing is needed: train keeps one copy of a text for each label, unless given --keep-duplicates.",
        )
    if audit.test and audit.test.duplicates:
        yield Advice(
            "test_duplicates",
            f"{plural(audit.test.extra_copies, 'duplicate')} in the test corpus",
            "Each copy counts in the overall scores. Remove them to weigh every text alike.",
        )
    if audit.near_duplicates:
        yield Advice(
            "near_duplicates",
            f"{plural(len(audit.near_duplicates), 'group')} of near duplicates in training",
            "Keep one of each group: train keeps them all, and they can fall on both sides of --holdout or a fold.",
        )
    if audit.repeated_lines:
        yield Advice(
            "repeated_lines",
            f"{plural(len(audit.repeated_lines), 'line')} repeated across many documents",
            "A model can learn these in place of the subject. Drop them all with --strip boilerplate, or some as with "
            f"--drop-lines '{drop_pattern(audit.repeated_lines)}'",
        )


def _on_reading(audit: "Audit") -> Iterator[Advice]:
    summaries = [part.summary for part in audit.parts]
    if damaged := sum(len(summary.damaged) for summary in summaries):
        yield Advice(
            "damaged",
            plural(damaged, "damaged document"),
            "Their good text is used. If one is unreadable, fetch it again or name its encoding with --encoding.",
        )
    if empty := sum(len(summary.empty) for summary in summaries):
        yield Advice(
            "empty", plural(empty, "empty document"), "Training ignores them. Restore their text, or delete them."
        )
    if skipped := sum(len(summary.skipped) for summary in summaries):
        yield Advice(
            "skipped",
            f"{plural(skipped, 'item')} skipped",
            "Litter needs nothing. Save real documents as plain text in a class folder, and give each row one label.",
        )
    if any(len({name.removesuffix("-sig") for name in summary.encodings} - {"ascii"}) > 1 for summary in summaries):
        yield Advice(
            "encodings",
            "Mixed encodings",
            "Each file is read in its own. A very short one can be misjudged: if all share one, give --encoding.",
        )
