"""Stopword lists, user dictionaries and term lists, read into the words that a model stores."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from textfs.corpus import read_inputs, read_lines
from textfs.corpus.formats.tables import WORKBOOK_SUFFIXES
from textfs.corpus.sources.access import opened
from textfs.corpus.sources.memory import label_text
from textfs.errors import SettingsError, TextfsWarning, listing
from textfs.runtime.files import files_in
from textfs.settings import (
    DEFAULT_STOPWORDS,
    MAX_DOCUMENT_BYTES,
    ReadSettings,
    TextSettings,
    named_stopwords,
    stopword_lists,
)
from textfs.text.analyzer import CHARACTER_PREFIX, Analyzer, analyzer_for, described, spelling
from textfs.text.normalizing import normalize
from textfs.text.segmenting import UserWords

_FREQUENCY_DIGITS = 12
_USUAL_TAG = re.compile(r"n[rstzx]?|vn?|eng")
_TAG = re.compile(r"[a-z]+")
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_TERM_COLUMN = re.compile(r'(?i)(^|[,;\t{] ?)"?term"?( ?[,;\t:]|\s*$)')
_FREQUENCY = re.compile("[0-9]{1,9}")
_TITLE_LINES = 5

TermList = str | Path | list[Path] | Iterable[str]


def _entries(path: str | Path) -> list[str]:
    lines = read_lines(Path(path))
    if not any(line.strip() for line in lines):
        warnings.warn(f"{path} holds no words, so it changes nothing.", TextfsWarning, stacklevel=3)
    return lines


def load_stopwords(sources: str | Path | Iterable[str | Path]) -> tuple[str, ...]:
    """The union of lists, each given by name or as a file with one word a line. The name `none` adds nothing."""
    named = stopword_lists()
    lines: list[str] = []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        if source in named:
            lines += named_stopwords(source)
        elif source != "none":
            if not Path(source).exists():
                raise SettingsError(
                    f"No stopword list {str(source)!r}: give a file, or one of {', '.join([*named, 'none'])}."
                )
            lines += _entries(source)
    return tuple(sorted({normalize(line).strip() for line in lines} - {""}))


def load_user_words(paths: str | Path | Iterable[str | Path] | None) -> UserWords:
    """Dictionaries in jieba's format: on each line a word, then optionally its frequency and part of speech."""
    files = [paths] if isinstance(paths, str | os.PathLike) else paths or ()
    return tuple(word for path in files for word in _user_words(path))


def _user_words(path: str | Path) -> Iterator[tuple[str, int | None]]:
    for number, line in enumerate(_entries(path), start=1):
        fields = normalize(line).split()
        # After a Latin word, only the usual tags are tags: "machine learning" is one entry.
        if len(fields) > 1 and (_USUAL_TAG if _TAG.fullmatch(fields[-2][-1]) else _TAG).fullmatch(fields[-1]):
            fields.pop()
        frequency = None
        if len(fields) > 1 and fields[-1].isdecimal():
            if len(fields[-1]) > _FREQUENCY_DIGITS:
                raise SettingsError(f"{path}, line {number}: use a frequency of at most {_FREQUENCY_DIGITS} digits.")
            frequency = int(fields.pop())
        if fields:
            yield " ".join(fields), frequency


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A list is looked at before it is read, and a pipe gives its content only once."""
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        yield path
        return
    with TemporaryDirectory() as folder, opened(path) as pipe:
        (copy := Path(folder, path.name)).write_bytes(pipe.read(MAX_DOCUMENT_BYTES + 1))
        yield copy


def table_rows(path: Path) -> list[tuple[str, dict[str, Any]]] | None:
    """Each row's place, and its cells by lower-case column name; None unless it is a table with a column `term`."""
    with _rereadable(path) as file:
        rows = _table_rows(file)
    return rows and [(place.replace(str(file), str(path)), cells) for place, cells in rows]


def _table_rows(path: Path) -> list[tuple[str, dict[str, Any]]] | None:
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        first = list(islice(filter(str.strip, read_lines(path)), _TITLE_LINES))
        if not any(map(_TERM_COLUMN.search, first[:1] + [line for line in first if re.search("[,;\t]", line)])):
            return None
    rows = []
    for each in read_inputs(path, ReadSettings(text_column="term"), lines=False, on_skip=lambda _: None):
        cells = {str(name).strip().lower(): getattr(cell, "plain", cell) for name, cell in (each.row or {}).items()}
        rows.append((each.id, cells | {"term": str(each.content)}))
    return rows


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return _FORMULA_GUARD.sub("", cell)


def _listed_terms(path: Path) -> dict[str, int]:
    """One term a line, or the columns `term` and `kind` of a table, each with its `document_frequency` or 0."""
    with _rereadable(path) as file:
        if (rows := _table_rows(file)) is None:
            return dict.fromkeys(_entries(file), 0)
    terms = {}
    for _, cells in rows:
        kind, frequency = str(cells.get("kind")).strip().lower(), label_text(cells.get("document_frequency"))
        if kind != "rule":
            prefix = CHARACTER_PREFIX if kind == "chars" else ""
            terms[prefix + cells["term"]] = int(frequency) if _FREQUENCY.fullmatch(frequency) else 0
    return terms


def load_terms(source: TermList | None, analyzer: Analyzer) -> dict[str, int]:
    """Terms as a model spells them, in order, each with the document frequency that a table gives it or 0."""
    if files := files_in(source):
        entries = {term: frequency for path in files for term, frequency in _listed_terms(path).items()}
    else:
        entries = dict.fromkeys(map(str, () if source is None else source), 0)  # type: ignore[arg-type]
    terms = {}
    for entry, frequency in entries.items():
        prefix = CHARACTER_PREFIX * entry.strip().startswith(CHARACTER_PREFIX)
        text = " ".join(analyzer.spelled(entry.strip().removeprefix(prefix)).split())
        if text := unguarded(text):
            is_bare = described(text, analyzer.settings.features)["kind"] == "chars"
            terms[text if is_bare else prefix + text] = frequency
    return dict(sorted(terms.items()))


def text_settings(
    features: str | None = None,
    stopwords: str | Path | Iterable[str | Path] | None = None,
    user_dict: str | Path | Iterable[str | Path] | None = None,
    simplify: bool | None = None,
    drop_lines: str | None = None,
    segmenter: str = TextSettings.segmenter,
    strip: str | Iterable[str] | None = None,
    drop_terms: TermList | None = None,
    keep_terms: TermList | None = None,
    vocabulary: TermList | None = None,
) -> TextSettings:
    """Text settings with the lists read in. None means the default."""
    lists = ["auto"] if stopwords is None else [stopwords] if isinstance(stopwords, str | Path) else list(stopwords)
    sure = load_stopwords([each for each in lists if each != "auto"])
    settings = TextSettings(
        features=features or TextSettings.features,
        stopwords=sure,
        doubted_stopwords=tuple(sorted(set(named_stopwords(DEFAULT_STOPWORDS)) - set(sure))) if "auto" in lists else (),
        user_words=load_user_words(user_dict),
        simplify=simplify is None or bool(simplify),
        drop_lines=drop_lines or None,
        segmenter=segmenter,
        strip=tuple(sorted(set(strip.replace(",", " ").split() if isinstance(strip, str) else strip or ()))),
    )
    banned, kept, listed = (load_terms(each, analyzer_for(settings)) for each in (drop_terms, keep_terms, vocabulary))
    frequencies = tuple(sorted((term, count) for term, count in (kept | listed).items() if count))
    if both := sorted(set(map(spelling, banned)) & set(map(spelling, kept))):
        raise SettingsError(
            f"These are in both --keep-terms and --drop-terms, so take them out of one: {listing(both)}."
        )
    allowed = filter(analyzer_for(settings := replace(settings, banned_terms=tuple(banned))).is_allowed, listed)
    return replace(settings, forced_terms=tuple(sorted({*kept, *allowed})), listed_frequencies=frequencies)
