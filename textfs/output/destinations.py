"""Refuse, before the long work, to write where a result would be lost or would cost an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from textfs.corpus import corpus_paths
from textfs.corpus.folders import is_litter, list_folder, walk
from textfs.corpus.source import is_binary
from textfs.corpus.splits import find_parts
from textfs.errors import CorpusError, SettingsError, import_extra
from textfs.runtime.compression import compression_of, format_suffix
from textfs.runtime.files import check_writable, identity

_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_OTHER_TEXT_SUFFIXES = (".html", ".htm", ".xml", ".svg", ".tex")


def format_for(path: Path) -> str | None:
    """The format that a file's name asks for, if any."""
    return _SUFFIXES.get(format_suffix(path))


def result_format(given: str | None, output: Path | None, default: str, *, whole: bool = False) -> str:
    """The format given, or else the one that the name asks for. A `whole` result can be one JSON array."""
    if output is None:
        return given or default
    suffix = format_suffix(output)
    format = given or ("json" if whole and suffix == ".json" else _SUFFIXES.get(suffix, default))
    if format in ("xlsx", "parquet"):
        if compression_of(output):
            raise SettingsError(f"{format} is compressed already: drop {output.suffix} from the name {output}.")
    elif is_binary(output.name, b"") or suffix in _OTHER_TEXT_SUFFIXES:
        raise SettingsError(
            f"{output} promises another format than {format or 'can be written'}: "
            "end the name in .csv, .tsv, .jsonl or .txt."
        )
    return format


def check_report(path: str | Path) -> None:
    """Refuse a name that no page should have, and a missing extra."""
    suffix = Path(path).suffix[1:].lower()
    if suffix.isalpha() and suffix not in ("html", "htm"):
        raise SettingsError(f"A report is an HTML page, and {path} promises another format: end the name in .html.")
    for module in ("jinja2", "matplotlib"):
        import_extra(module, "report", "--report")


def corpus_sources(corpus: object) -> Iterator[Path]:
    """The tables and class folders of a labelled corpus. A file beside those is not read, so a result may go there."""
    for path in corpus_paths(corpus):
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
            yield path
        elif parts := find_parts(path):
            yield from corpus_sources(list(parts))
        else:
            yield from [folder for folder, is_folder in list_folder(path) if is_folder] or [path]


def check_destinations(outputs: Iterable[Path | int | None], inputs: Iterable[Path | int]) -> None:
    """Files are told apart by what they are, whatever link, spelling or descriptor names them."""
    inputs, earlier = list(inputs), set()
    for output in filter(None, outputs):
        if isinstance(output, Path):
            check_writable(output)
            place = identity(output) or output.resolve()
            if place in earlier:
                raise SettingsError(f"Two results would be written to {output}: give each its own name.")
            earlier.add(place)
        elif not identity(output):
            continue
        for source in inputs:
            _require_apart(output, source)


def _require_apart(output: Path | int, source: Path | int) -> None:
    files, folders = list[Path](), set()
    if isinstance(source, Path) and os.path.isdir(source):  # noqa: PTH112
        with suppress(CorpusError):  # reading will say what is wrong
            files = list(walk(source, lambda _: None))
            folders = set(map(identity, {source, *(path.parent for path in files)}))
    target = identity(output)
    if target and target in map(identity, [source, *files]):
        name = "standard output" if isinstance(output, int) else output
        raise SettingsError(f"Writing to {name} would destroy an input: choose another name, outside the inputs.")
    if isinstance(output, Path) and output.suffix != ".textfs":
        for place in (output.parent.resolve() / output.name, output.resolve()):
            below = takewhile(lambda part: not is_litter(part.name), [place, *place.parents])
            if any(identity(part.parent) in folders for part in below):
                raise SettingsError(
                    f"The next run would read {output} as a document of {source}: write it outside that folder."
                )
