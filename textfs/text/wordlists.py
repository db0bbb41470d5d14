"""Stopword lists, user dictionaries and term lists, read into the words that a model stores."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.errors import SettingsError, listing
from textfs.runtime.files import named_paths
from textfs.settings import (
    DEFAULT_STOPWORDS,
    TextSettings,
    named_stopwords,
    stopword_lists,
)
from textfs.text.analyzer import Analyzer, analyzer_for
from textfs.text.artifacts import without_invisible
from textfs.text.list_files import Entry, read_entries
from textfs.text.normalization import normalize
from textfs.text.segmentation import UserWords
from textfs.text.terms import CHARACTER_PREFIX, spelling, term_kind

_FREQUENCY_DIGITS = 12
_LONGEST_STOPWORD = 20

Sources = str | Path | Iterable[str | Path]
TermList = str | Path | list[Path] | Iterable[str]


def _each(sources: Sources | None) -> list[Any]:
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources or ())


def load_stopwords(sources: Sources) -> tuple[str, ...]:
    """The union of lists, each given by name or as a file. The name `none` adds nothing."""
    names = [*stopword_lists(), "none"]
    lines: list[str] = []
    for source in _each(sources):
        if source not in names and not Path(source).exists():
            raise SettingsError(f"No stopword list {str(source)!r}: give a file, or one of {', '.join(names)}.")
        if source != "none":
            lines += named_stopwords(source) if source in names else _stopwords_in(Path(source))
    return tuple(sorted({normalize(line).strip() for line in lines} - {""}))


def _stopwords_in(path: Path) -> list[str]:
    words = [entry.word for entry in read_entries(path, has_phrases=False)]
    if min(map(len, words), default=0) > _LONGEST_STOPWORD:
        raise SettingsError(f"Every entry of {path} is too long to be a word: write one stopword on each line.")
    return words


def load_user_words(paths: Sources | None) -> UserWords:
    """Each word with its frequency, if the list gives one."""
    words = []
    for path in _each(paths):
        for word, frequency, _ in read_entries(Path(path), has_counts=True):
            if frequency and frequency >= 10**_FREQUENCY_DIGITS:
                raise SettingsError(f"{path}: give {word} a frequency of at most {_FREQUENCY_DIGITS} digits.")
            words.append((" ".join(without_invisible(normalize(word)).split()), frequency))
    return tuple(entry for entry in words if entry[0])


def load_terms(source: Any, analyzer: Analyzer) -> dict[str, int]:
    """Terms as a model spells them, in order, each with the document frequency that a table gives it or 0."""
    entries = [entry for path in named_paths(source) for entry in read_entries(path)]
    if source is not None and not named_paths(source):
        entries = [Entry(str(term)) for term in source]
    terms = {}
    for entry, _, frequency in entries:
        bare = entry.strip().removeprefix(CHARACTER_PREFIX)
        text = " ".join(analyzer.spelled(bare).split())
        needs_prefix = bare != entry.strip() and term_kind(text, analyzer.settings.features) != "chars"
        if text:
            terms[CHARACTER_PREFIX + text if needs_prefix else text] = frequency
    return dict(sorted(terms.items()))


def text_settings(
    stopwords: Sources | None = None,
    user_dict: Sources | None = None,
    strip: str | Iterable[str] | None = None,
    drop_terms: TermList | None = None,
    keep_terms: TermList | None = None,
    vocabulary: TermList | None = None,
    **plain: Any,
) -> TextSettings:
    """Text settings with the lists read in. None means the default."""
    lists = _each("auto" if stopwords is None else stopwords)
    sure = load_stopwords(each for each in lists if each != "auto")
    doubted = named_stopwords(DEFAULT_STOPWORDS) if "auto" in lists else ()
    settings = TextSettings(
        stopwords=sure,
        doubted_stopwords=tuple(sorted(set(doubted).difference(sure))),
        user_words=load_user_words(user_dict),
        strip=tuple(sorted(set(strip.replace(",", " ").split() if isinstance(strip, str) else strip or ()))),
        **{name: value for name, value in plain.items() if value not in (None, "")},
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
