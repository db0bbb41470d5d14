"""What several commands say about reading and about scores."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from textfs.cli.terminal import note, percent, say, say_table

if TYPE_CHECKING:
    from textfs.text.summary import ReadSummary

_NAMED = 3
_WIDEST_MATRIX = 30


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def note_reading(source: object, summary: "ReadSummary", verbose: bool = False) -> None:
    """Say what was read, repaired and skipped."""
    encodings = ", ".join(f"{count:,} {name}" for name, count in summary.encodings.most_common())
    note(f"Read {plural(summary.documents, 'document')} from {source}" + f" ({encodings})" * bool(encodings) + ".")
    for line in summary.notes:
        note(f"  {line}")
    for kind, names in (("with damaged bytes, good text kept", summary.damaged), ("empty", summary.empty)):
        if names:
            shown = names if verbose else names[:_NAMED]
            note(f"  {len(names):,} {kind}: {', '.join(shown)}" + ", ... (-v names all)" * (len(shown) < len(names)))
    if summary.skipped:
        reasons = Counter(skipped.reason for skipped in summary.skipped).most_common()
        listed = "; ".join(f"{reason}: {count:,}" for reason, count in reasons)
        note(f"  {len(summary.skipped):,} skipped ({listed})" + ("" if verbose else "; -v names them"))
        for skipped in summary.skipped if verbose else ():
            note(f"    {skipped.id}: {skipped.reason}")


def say_scores(scores: dict[str, Any], baseline: dict[str, Any] | None = None) -> None:
    """Accuracy and macro-F1 on all documents and on the unseen ones, with the baseline's beside them."""
    header = ["", "documents", "accuracy", "macro-F1"]
    rows = []
    for name, part in (("all", None), ("unseen", "unseen")):
        sources = [source[part] if part else source for source in (scores, baseline) if source]
        figures = [percent(source[key]) for source in sources for key in ("accuracy", "macro_f1")]
        rows.append([name, f"{sources[0]['documents']:,}", *figures])
    if baseline:
        header += ["baseline accuracy", "macro-F1"]
    say_table(header, rows)
    if baseline:
        say(f"The baseline is an SVM on all {baseline['terms']:,} terms.")
    if not scores["unseen"]["documents"]:
        say("Every document was also in training, so these scores say nothing about new ones.")
    elif scores["unseen"]["documents"] < scores["documents"]:
        say('"unseen" leaves out training texts and repeats. Trust it over "all".')
    if scores["unanswered"]:
        say(f"No term of the model is in {plural(scores['unanswered'], 'document')}; that counts as wrong.")


def say_details(scores: dict[str, Any]) -> None:
    """Per-class scores, the confusion matrix, and what a threshold would give."""
    labels = list(next(iter(scores["confusion"].values())))
    numbers = {label: number for number, label in enumerate(labels, start=1)}
    say()
    say_table(
        ["", "class", "precision", "recall", "F1", "documents"],
        (
            [numbers[label], label, *(percent(row[key]) for key in ("precision", "recall", "f1")), row["support"]]
            for label, row in scores["classes"].items()
        ),
    )
    say()
    if len(labels) <= _WIDEST_MATRIX:
        say_table(
            ["", "true \\ predicted", *map(str, numbers.values())],
            ([numbers[label], label, *(n or "." for n in row.values())] for label, row in scores["confusion"].items()),
        )
    else:
        pairs = [
            (n, true, said) for true, row in scores["confusion"].items() for said, n in row.items() if said != true
        ]
        say("The commonest confusions (--json has the whole matrix):")
        say_table(["documents", "true", "predicted"], [pair for pair in sorted(pairs, reverse=True)[:20] if pair[0]])
    say()
    say_table(
        ["--threshold", "% answered", "accuracy"],
        ([f"{row['threshold']:.2f}", percent(row["answered"]), percent(row["accuracy"])] for row in scores["coverage"]),
    )
    if scores["calibration_error"] is not None:
        documents = "unseen" if scores["unseen"]["documents"] else "all"
        say(f"On {documents} documents; expected calibration error {scores['calibration_error']:.3f}.")
