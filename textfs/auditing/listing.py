"""An audit's findings as lines and tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from textfs.auditing.advice import advise
from textfs.runtime.display import Block, Table, percent, plural

if TYPE_CHECKING:
    from textfs.auditing.findings import Audit

_SHOWN_ROWS = 10
_SHOWN_CLASSES = 50
_SHOWN_MEMBERS = 3


class Listing:
    def __init__(self, found: "Audit", verbose: bool) -> None:
        self._found = found
        self._verbose = verbose

    def blocks(self) -> Iterator[Block]:
        yield from self._sizes()
        for title, header, rows in self._findings():
            yield from self._list(title, header, rows)
        rows = [[f"{row.documents:,}", row.line, row.label, percent(row.share)] for row in self._found.repeated_lines]
        header = ["documents", "line (0 is any number)", "commonest class", "% in it"]
        yield from self._list("Lines repeated across training documents", header, rows, 2 * _SHOWN_ROWS)
        yield from ("", *self._suspects(), "")
        advice = advise(self._found)
        yield "What to do" if advice else "Nothing needs mending."
        yield from (f"{number:>2}. {each.finding}. {each.action}" for number, each in enumerate(advice, start=1))

    def _list(
        self, title: str, header: list[str], rows: Sequence[Sequence], most: int = _SHOWN_ROWS
    ) -> Iterator[Block]:
        if shown := rows if self._verbose else rows[:most]:
            yield ""
            yield f"{title}: {len(rows):,}" + f" (the first {len(shown)}; -v lists all)" * (len(shown) < len(rows))
            yield Table(header, shown)

    def _groups(self, title: str, groups: list[list[str]]) -> tuple[str, list[str], list[list]]:
        most = None if self._verbose else _SHOWN_MEMBERS
        rows = [[len(names), ", ".join(names[:most]) + ", ..." * (names[:most] != names)] for names in groups]
        return title, ["copies", "documents"], rows

    def _sizes(self) -> Iterator[Block]:
        train, test = self._found.train, self._found.test
        for role, part in zip(("Training", "Test"), self._found.parts, strict=False):
            documents, classes = plural(part.summary.documents, "document"), plural(len(part.classes), "class")
            encodings = ", ".join(f"{count:,} {name}" for name, count in part.summary.encodings.most_common())
            yield (
                f"{role} corpus {part.path}: {documents}, {part.distinct:,} distinct, {classes}"
                + f" ({encodings})" * bool(encodings)
                + "."
            )
            yield from (f"  {line}" for line in part.summary.notes)
        tiny = set(self._found.tiny_classes)
        unknown = set(self._found.overlap.unknown_labels if self._found.overlap else ())
        rows = []
        for label in train.classes | (test.classes if test else {}):
            size, tested = train.classes.get(label), test.classes.get(label) if test else None
            counts = [size.documents, size.distinct] if size else [0, 0]
            counts += [tested.documents if tested else 0] if test else []
            remark = "not in training" if label in unknown else "tiny" * (label in tiny)
            rows.append([label, *(f"{count:,}" for count in counts), remark])
        yield from self._list(
            "Classes", ["class", "documents", "distinct", *["test"] * bool(test), ""], rows, _SHOWN_CLASSES
        )

    def _findings(self) -> Iterator[tuple[str, list[str], list[list]]]:
        found, summaries = self._found, [part.summary for part in self._found.parts]
        yield "Damaged documents", ["document"], [[name] for each in summaries for name in each.damaged]
        yield "Empty documents", ["document"], [[name] for each in summaries for name in each.empty]
        yield "Skipped", ["reason", "item"], [[item.reason, item.id] for each in summaries for item in each.skipped]
        for role, part in zip(("training", "test"), found.parts, strict=False):
            yield self._groups(f"Texts with duplicates in the {role} corpus", part.duplicates)
        for title, groups in (
            ("Groups of near duplicates", found.near_duplicates),
            ("Texts under more than one label", found.label_conflicts),
        ):
            yield self._groups(title, [[f"{each.id} ({each.label})" for each in group] for group in groups])
        disputed = [each for part in found.parts for each in part.disagreements]
        rows = [[each.id, ", ".join(each.votes), each.label, "tie" * each.tied] for each in disputed]
        yield "Annotators' disagreements", ["document", "votes", "label", ""], rows
        if overlap := found.overlap:
            for title, leaks in (("occur in", overlap.copies), ("nearly match one in", overlap.near_copies)):
                rows = [[leak.test, leak.train] for leak in leaks]
                yield f"Test documents that {title} training", ["test", "training"], rows

    def _suspects(self) -> Iterator[Block]:
        if (validation := self._found.cross_validation) is None:
            yield "Labels were not cross-validated: that takes terms, and two classes of a few distinct documents each."
            return
        agreed = percent(validation.accuracy)
        yield f"Cross-validation agrees with {agreed}% of the labels of {plural(validation.documents, 'document')}."
        rows = [[f"{each.margin:.2f}", each.label, each.predicted, each.id] for each in validation.suspects]
        yield from self._list("Possibly mislabelled", ["margin", "label", "looks like", "document"], rows)
