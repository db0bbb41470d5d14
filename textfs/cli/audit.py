"""textfs audit"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from textfs.cli import options
from textfs.cli.summaries import plural
from textfs.cli.terminal import percent, say, say_json, say_table
from textfs.settings import RunSettings, TextSettings, TrainSettings

if TYPE_CHECKING:
    from textfs.experiments.audit import Audit

_SHOWN_ROWS = 10
_SHOWN_CLASSES = 50
_SHOWN_MEMBERS = 3


def audit(
    corpus: options.CorpusPath,
    test: Annotated[Path | None, Option(metavar="CORPUS", help="Test documents to check against CORPUS.")] = None,
    as_json: options.Json = False,
    features: options.Features = None,
    stopwords: options.Stopwords = None,
    user_dict: options.UserDict = None,
    simplify: options.Simplify = False,
    drop_lines: options.DropLines = None,
    segmenter: options.Segmenter = TextSettings.segmenter,
    encoding: options.Encoding = None,
    classes: options.Classes = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    delimiter: options.Delimiter = None,
    seed: options.Seed = TrainSettings.seed,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="List every finding, not only the first few.")] = False,
) -> None:
    """Find what is wrong with a corpus, and say what to do about it."""
    from textfs.cli.watching import watching
    from textfs.corpus import find_split, open_corpus
    from textfs.experiments.audit import advise, audit_corpus
    from textfs.text.wordlists import text_settings

    text = text_settings(features, stopwords, user_dict, simplify, drop_lines, segmenter)
    read = options.read_settings(encoding, classes, text_column, label_column, delimiter)
    corpus, found_test = find_split(corpus) or (corpus, None)
    test = test or found_test
    source, test_source = open_corpus(corpus, read), open_corpus(test, read) if test else None
    with watching():
        found = audit_corpus(source, test_source, text, RunSettings(jobs, not no_cache, scheduler), seed)
    advice = advise(found)
    if as_json:
        say_json(found.to_dict() | {"advice": [each._asdict() for each in advice]})
        return
    report = _Report(found, verbose)
    for section in (report.sizes, report.reading, report.copies, report.overlap, report.lines, report.suspects):
        section()
    say()
    say("What to do" if advice else "Nothing needs mending.")
    for number, each in enumerate(advice, start=1):
        say(f"{number:>2}. {each.finding}. {each.action}")


class _Report:
    def __init__(self, found: "Audit", verbose: bool) -> None:
        self._found = found
        self._verbose = verbose

    def _list(self, title: str, header: list[str], rows: Sequence[Sequence[object]], most: int = _SHOWN_ROWS) -> None:
        if rows:
            shown = rows if self._verbose else rows[:most]
            say()
            say(f"{title}: {len(rows):,}" + f" (the first {len(shown)}; -v lists all)" * (len(shown) < len(rows)))
            say_table(header, shown)

    def _group(self, names: list[str]) -> list[object]:
        shown = names if self._verbose else names[:_SHOWN_MEMBERS]
        return [len(names), ", ".join(shown) + ", ..." * (len(shown) < len(names))]

    def sizes(self) -> None:
        train, test = self._found.train, self._found.test
        for role, part in zip(("Training", "Test"), self._found.parts, strict=False):
            documents, classes = plural(part.summary.documents, "document"), plural(len(part.classes), "class")
            encodings = ", ".join(f"{count:,} {name}" for name, count in part.summary.encodings.most_common())
            say(f"{role} corpus {part.path}: {documents}, {part.distinct:,} distinct, {classes} ({encodings}).")
            for line in part.summary.notes:
                say(f"  {line}")
        tiny = set(self._found.tiny_classes)
        unknown = set(self._found.overlap.unknown_labels if self._found.overlap else ())
        rows = []
        for label in train.classes | (test.classes if test else {}):
            size, tested = train.classes.get(label), test.classes.get(label) if test else None
            counts = [size.documents, size.distinct] if size else [0, 0]
            counts += [tested.documents if tested else 0] if test else []
            remark = "not in training" if label in unknown else "tiny" * (label in tiny)
            rows.append([label, *(f"{count:,}" for count in counts), remark])
        self._list("Classes", ["class", "documents", "distinct", *["test"] * bool(test), ""], rows, _SHOWN_CLASSES)

    def reading(self) -> None:
        summaries = [part.summary for part in self._found.parts]
        self._list("Damaged documents", ["document"], [[name] for each in summaries for name in each.damaged])
        self._list("Empty documents", ["document"], [[name] for each in summaries for name in each.empty])
        skipped = [[item.reason, item.id] for each in summaries for item in each.skipped]
        self._list("Skipped", ["reason", "item"], skipped)

    def copies(self) -> None:
        header = ["copies", "documents"]
        for role, part in zip(("training", "test"), self._found.parts, strict=False):
            self._list(f"Texts with duplicates in the {role} corpus", header, list(map(self._group, part.duplicates)))
        for title, groups in (
            ("Groups of near duplicates", self._found.near_duplicates),
            ("Texts under more than one label", self._found.label_conflicts),
        ):
            self._list(title, header, [self._group([f"{m.id} ({m.label})" for m in group]) for group in groups])

    def overlap(self) -> None:
        if overlap := self._found.overlap:
            for title, leaks in (("occur in", overlap.copies), ("nearly match one in", overlap.near_copies)):
                rows = [[leak.test, leak.train] for leak in leaks]
                self._list(f"Test documents that {title} training", ["test", "training"], rows)

    def lines(self) -> None:
        rows = [[f"{row.documents:,}", row.line, row.label, percent(row.share)] for row in self._found.repeated_lines]
        header = ["documents", "line (0 is any number)", "commonest class", "% in it"]
        self._list("Lines repeated across training documents", header, rows, 2 * _SHOWN_ROWS)

    def suspects(self) -> None:
        validation = self._found.cross_validation
        say()
        if validation is None:
            say("Labels were not cross-validated: that takes terms, and two classes of a few distinct documents each.")
            return
        agreed = percent(validation.accuracy)
        say(f"Cross-validation agrees with {agreed}% of the labels of {plural(validation.documents, 'document')}.")
        rows = [[f"{each.margin:.2f}", each.label, each.predicted, each.id] for each in validation.suspects]
        self._list("Possibly mislabelled", ["margin", "label", "looks like", "document"], rows)
