"""textfs classify"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textfs.cli import options
from textfs.errors import SettingsError
from textfs.settings import AnswerSettings, ReadSettings, RunSettings, require_choice

if TYPE_CHECKING:
    from textfs.corpus import Document
    from textfs.text.summary import ReadSummary

_STANDARD_INPUT = Path("-")


def classify(
    model_path: options.ModelPath,
    inputs: Annotated[
        list[Path] | None, Argument(metavar="[FILE|FOLDER|-]...", help="Documents or tables; - is standard input.")
    ] = None,
    text: Annotated[list[str] | None, Option("--text", metavar="TEXT", help="Classify this text; repeatable.")] = None,
    lines: Annotated[bool, Option("--lines", help="Take each line as a document.")] = False,
    top: Annotated[int | None, Option(metavar="K", help="Also give the K best labels with their scores.")] = None,
    threshold: Annotated[float, Option(metavar="P", help="Give no label under this score.")] = AnswerSettings.threshold,
    explain: Annotated[bool, Option("--explain", help="Give the deciding terms; for KNN, the neighbours.")] = False,
    format: Annotated[
        str | None, Option(metavar="table|tsv|csv|jsonl", help="[default: by -o's name or the input's, or table]")
    ] = None,
    output: options.Output = None,
    encoding: options.Encoding = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    delimiter: options.Delimiter = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    verbose: options.Verbose = False,
) -> None:
    """Label files, folders, table rows, lines or standard input."""
    from textfs.cli.answers import answer_row
    from textfs.cli.rows import format_for, write_rows
    from textfs.cli.summaries import note_reading
    from textfs.cli.watching import watching
    from textfs.corpus.access import reading
    from textfs.model.storage import load
    from textfs.model.streaming import arrivals, classify_documents
    from textfs.parallel import Workers
    from textfs.progress import stage
    from textfs.text.summary import ReadSummary

    if format is not None:
        require_choice("format", format, ("table", "tsv", "csv", "jsonl"))
    if not inputs and not text and sys.stdin.isatty():
        raise SettingsError("Nothing to classify: give files, a folder, --text, or - for standard input.")
    sources = inputs or ([] if text else [_STANDARD_INPUT])
    options.require_distinct(output, model_path, *sources)
    wanted = AnswerSettings(top, threshold, explain)
    read = ReadSettings(encoding, None, text_column, label_column, delimiter)
    model = load(model_path)
    for source in set(sources) - {_STANDARD_INPUT}:
        with reading(source):
            source.stat()
    like_input = format_for(sources[0]) if sources and not lines else None
    if like_input is None and (text_column or delimiter):
        like_input = "csv"
    format = format or format_for(output) or {"xlsx": "csv", None: "table"}.get(like_input, like_input) or "table"

    summary = ReadSummary()
    documents = _documents(text or [], sources, read, lines, summary)
    piped = any(not (source.is_file() or source.is_dir()) for source in sources)

    def rows(workers: Workers, stack: ExitStack) -> Iterator[list[dict[str, object]]]:
        progress = None
        for group in arrivals(documents) if piped else [documents]:
            for answers in classify_documents(model, group, wanted, workers, encoding):
                # Rows on the screen show progress themselves, and a single batch is not worth importing the bars.
                if progress is None and output is not None and summary.documents:
                    stack.enter_context(watching())
                    progress = stack.enter_context(stage("Classifying"))
                    progress.advance(summary.documents)
                if progress is not None:
                    progress.advance(len(answers))
                for document, _ in answers:
                    summary.add(document.id, document.encoding, document.damaged)
                yield [answer_row(document, prediction, wanted, format) for document, prediction in answers]

    with Workers(RunSettings(jobs, scheduler=scheduler)) as workers, ExitStack() as stack:
        write_rows(rows(workers, stack), format, output)
    if verbose or (sources and summary.documents != 1) or summary.damaged or summary.skipped:
        note_reading("the input", summary, verbose)


def _documents(
    texts: list[str], sources: list[Path], read: ReadSettings, lines: bool, summary: "ReadSummary"
) -> Iterator["Document"]:
    from textfs.corpus import Document, read_inputs

    for number, text in enumerate(texts, start=1):
        yield Document(f"text:{number}", text)
    for source in sources:
        # Our own file object: at exit, Python cannot close sys.stdin while a thread waits on it.
        stream = open(sys.stdin.fileno(), "rb", closefd=False) if source == _STANDARD_INPUT else None  # noqa: SIM115
        yield from read_inputs(stream or source, read, lines=lines, on_skip=summary.skipped.append)
