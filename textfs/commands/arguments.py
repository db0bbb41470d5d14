"""What the commands do alike with their arguments: models, piles and output files."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from textfs.corpus import Document
from textfs.corpus.source import require_present
from textfs.flags import flags_of
from textfs.model.model import Model, load
from textfs.output.classification import PIPE, input_documents
from textfs.output.destinations import check_destinations, check_report, corpus_sources, result_format
from textfs.output.tables import write_records
from textfs.recipe.options import Options
from textfs.runtime.files import named_paths
from textfs.settings import ReadSettings

OUTPUTS = "output", "frequencies", "vocabularies", "report", "errors", "figure"

Function = TypeVar("Function", bound=Callable[..., Any])


def command(function: Function) -> Function:
    """Show the command's options to `help` and to a notebook's completion."""
    flags, signature = flags_of(function.__name__), inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in flags]
    vars(function)["__signature__"] = signature.replace(parameters=own + keywords)
    lines = (f"    {name}: {flag.described}" for name, flag in flags.items())
    function.__doc__ = "\n".join([function.__doc__ or "", "", *lines])
    return function


def open_model(model: Any) -> Model:
    return load(model) if isinstance(model, str | Path) else getattr(model, "model_", model)


def model_paths(*models: Any) -> list[Path]:
    return [Path(model) for model in models if isinstance(model, str | Path)]


def pile_documents(inputs: Any, read: ReadSettings, skipped: list[Any]) -> Iterable[Document]:
    """They are read as `classify` would read them, but one text file is of no use as one document, so it is lines."""
    paths, layout = named_paths(inputs), read.like
    read = replace(read, like=replace(layout, lines=True))
    if not paths:
        return input_documents(inputs, (), read, False, skipped.append)
    require_present(*(path for path in paths if path != PIPE))

    def is_lines(path: Path) -> bool:
        if path == PIPE:
            return read.lines or not (read.text_columns or read.delimiter)
        return read.lines or (layout.lines and path.is_dir())

    return chain(*[input_documents(path, (), read, is_lines(path), skipped.append) for path in paths])


def check_outputs(options: Options, corpora: list[Any], files: Iterable[Path] = ()) -> None:
    """Refuse, before any work, an output that would destroy an input or cannot be written."""
    outputs = options.among(*OUTPUTS).values()
    if outputs:
        sources = [path for corpus in corpora for path in corpus_sources(corpus)]
        check_destinations(outputs, [*files, *options.word_files(), *sources])
    for table in options.among("errors", "frequencies", "vocabularies").values():
        result_format(None, table, "csv", whole=True)
    if "report" in options:
        check_report(options["report"])


def write_table(records: list[dict[str, Any]], path: Path) -> None:
    write_records(records, result_format(None, path, "csv", whole=True), path)


def title_of(source: Any) -> str:
    """The name of a file, for the heading of a report."""
    if isinstance(source, list) and isinstance(source[0], Path):
        source = source[0]
    return Path(source).resolve().name if isinstance(source, str | Path) else ""
