"""Stopword lists, user dictionaries and term lists, read into the words that a model stores."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from textfs.corpus import read_inputs, read_lines
from textfs.corpus.memory import label_text
from textfs.corpus.reader import WORKBOOK_SUFFIXES
from textfs.corpus.source import Source
from textfs.errors import SettingsError, listing, warn
from textfs.runtime.files import named_paths
from textfs.settings import (
    DEFAULT_STOPWORDS,
    ReadSettings,
    TextSettings,
    named_stopwords,
    stopword_lists,
)
from textfs.text.analyzer import Analyzer, analyzer_for
from textfs.text.normalization import normalize
from textfs.text.segmentation import UserWords
from textfs.text.terms import CHARACTER_PREFIX, spelling, term_kind

_FREQUENCY_DIGITS = 12
_TERM_COLUMN = re.compile(r'(?i)(^|[,;\t{] ?)"?term"?( ?[,;\t:]|\s*$)')
_TITLE_LINES = 5

Sources = str | Path | Iterable[str | Path]
TermList = str | Path | list[Path] | Iterable[str]


def _each(sources: Sources | None) -> list[Any]:
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources or ())


def _entries(path: str | Path) -> list[str]:
    lines = read_lines(Path(path))
    if not any(map(str.strip, lines)):
        warn(f"{path} holds no words, so it changes nothing.")
    return lines


def load_stopwords(sources: Sources) -> tuple[str, ...]:
    """The union of lists, each given by name or as a file with one word a line. The name `none` adds nothing."""
    names = [*stopword_lists(), "none"]
    lines: list[str] = []
    for source in _each(sources):
        if source not in names and not Path(source).exists():
            raise SettingsError(f"No stopword list {str(source)!r}: give a file, or one of {', '.join(names)}.")
        if source != "none":
            lines += named_stopwords(source) if source in names else _entries(source)
    return tuple(sorted({normalize(line).strip() for line in lines} - {""}))


def load_user_words(paths: Sources | None) -> UserWords:
    """Dictionaries in jieba's format: on each line a word, then optionally its frequency and part of speech."""
    words: list[tuple[str, int | None]] = []
    for path in _each(paths):
        for number, line in enumerate(_entries(path), start=1):
            entry = " ".join(normalize(line).split())
            # After a Latin word, only the usual tags are tags: "machine learning" is one entry.
            entry = re.sub(r"(?<![a-z]) [a-z]+$| (n[rstzx]?|vn?|eng)$", "", entry)
            word, _, frequency = entry.rpartition(" ")
            if word and frequency.isdecimal():
                if len(frequency) > _FREQUENCY_DIGITS:
                    raise SettingsError(
                        f"{path}, line {number}: use a frequency of at most {_FREQUENCY_DIGITS} digits."
                    )
                words.append((word, int(frequency)))
            elif entry:
                words.append((entry, None))
    return tuple(words)


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A list is looked at before it is read, and a pipe gives its content only once."""
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(Source(path).content(is_text=False))
        yield copy


def table_rows(path: Path) -> list[tuple[str, dict[str, Any]]] | None:
    """Each row's place, and its cells by lower-case column name; None unless it is a table with a column `term`."""
    with _rereadable(path) as file:
        if file.suffix.lower() not in WORKBOOK_SUFFIXES:
            first = list(islice(filter(str.strip, read_lines(file)), _TITLE_LINES))
            if not any(map(_TERM_COLUMN.search, first[:1] + [line for line in first if re.search("[,;\t]", line)])):
                return None
        rows = []
        for each in read_inputs(file, ReadSettings(text_column="term"), lines=False, on_skip=lambda _: None):
            cells = {str(name).strip().lower(): getattr(cell, "plain", cell) for name, cell in (each.row or {}).items()}
            rows.append((each.id.replace(str(file), str(path)), cells | {"term": str(each.content)}))
        return rows


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _listed_terms(path: Path) -> Iterator[tuple[str, int]]:
    """One term a line, or the columns `term` and `kind` of a table, each with its `document_frequency` or 0."""
    with _rereadable(path) as file:
        rows = table_rows(file)
        if rows is None:
            rows = [("", {"term": line}) for line in _entries(file)]
    for _, cells in rows:
        kind, frequency = str(cells.get("kind")).strip().lower(), label_text(cells.get("document_frequency"))
        if kind != "rule":
            prefix = CHARACTER_PREFIX if kind == "chars" else ""
            yield prefix + cells["term"], int(frequency) if re.fullmatch("[0-9]{1,9}", frequency) else 0


def load_terms(source: Any, analyzer: Analyzer) -> dict[str, int]:
    """Terms as a model spells them, in order, each with the document frequency that a table gives it or 0."""
    entries = [entry for path in named_paths(source) for entry in _listed_terms(path)]
    if source is not None and not named_paths(source):
        entries = [(str(term), 0) for term in source]
    terms = {}
    for entry, frequency in entries:
        bare = entry.strip().removeprefix(CHARACTER_PREFIX)
        text = unguarded(" ".join(analyzer.spelled(bare).split()))
        needs_prefix = bare != entry.strip() and term_kind(text, analyzer.settings.features) != "chars"
        if text:
            terms[CHARACTER_PREFIX + text if needs_prefix else text] = frequency
    return dict(sorted(terms.items()))


def text_settings(
    features: str | None = None,
    stopwords: Sources | None = None,
    user_dict: Sources | None = None,
    simplify: bool | None = None,
    drop_lines: str | None = None,
    segmenter: str = TextSettings.segmenter,
    strip: str | Iterable[str] | None = None,
    drop_terms: TermList | None = None,
    keep_terms: TermList | None = None,
    vocabulary: TermList | None = None,
) -> TextSettings:
    """Text settings with the lists read in. None means the default."""
    lists = _each("auto" if stopwords is None else stopwords)
    sure = load_stopwords(each for each in lists if each != "auto")
    doubted = named_stopwords(DEFAULT_STOPWORDS) if "auto" in lists else ()
    settings = TextSettings(
        features=features or TextSettings.features,
        stopwords=sure,
        doubted_stopwords=tuple(sorted(set(doubted).difference(sure))),
        user_words=load_user_words(user_dict),
        simplify=simplify is None or bool(simplify),
        drop_lines=drop_lines or None,
        segmenter=segmenter,
        strip=tuple(sorted(set(strip.replace(",", " ").split() if isinstance(strip, str) else strip or ()))),
    )
    banned, kept, listed = (load_terms(each, analyzer_for(settings)) for each in (drop_terms, keep_terms, vocabulary))
    both = sorted(set(map(spelling, banned)).intersection(map(spelling, kept)))
    if both:
        raise SettingsError(
            f"These are in both --keep-terms and --drop-terms, so take them out of one: {listing(both)}."
        )
    settings = replace(settings, banned_terms=tuple(banned))
    forced = sorted({*kept, *filter(analyzer_for(settings).is_allowed, listed)})
    frequencies = sorted((term, count) for term, count in (kept | listed).items() if count)
    return replace(settings, forced_terms=tuple(forced), listed_frequencies=tuple(frequencies))
