"""One look at what was read, before any slow work: it catches a wrong guess, whatever caused it."""

import re
from collections.abc import Collection

from textfs.corpus.cells import SINGLE_CLASSES, joined_names
from textfs.corpus.formats.extraction import MARKUP
from textfs.corpus.labelled import Corpus
from textfs.corpus.source import GARBLED, decode
from textfs.corpus.table import BY_NAME
from textfs.errors import CorpusError, listing, warn

_ENOUGH_DOCUMENTS = 20
_OPENING = 2000
_STRUCTURE = re.compile(r"""\s*(?:\{\s*["']|\[\s*["'{]).*[\]}]\s*""", re.DOTALL)
_DELIMITER = re.compile(r"\t|_!_|\|\||[\x01\x02\x1f]")
_COUNT = re.compile(r"\d{1,18}")
_SCRAPS = "\"'\\,;|!:#_~^$@"
_TEXT_FAULTS = (
    (MARKUP, "hold HTML or XML, whose tags would become terms: add --strip html"),
    (
        re.compile(r"""\A\s*(?:\{\s*["'][^\n]*?["']\s*:|\[\s*\{)"""),
        "are JSON: name the field of the text with --text-column",
    ),
    (
        re.compile(r"(?:\\u[\da-f]{4}|\\x[\da-f]{2}|%[89a-f][\da-f]){3}", re.I),
        "are escapes, not text: export them again as UTF-8",
    ),
    (GARBLED, "are garbled: name the --encoding, such as big5"),
    (re.compile(r"\A\s*\Z"), "are empty: check the files, and for a table --text-column, which can be repeated"),
)


def check_texts(corpus: Corpus, stripped: Collection[str] = ()) -> None:
    """Warn of what is in over a tenth of the texts."""
    texts = [
        decode(each.content[: 2 * _OPENING], corpus.settings.encoding).text
        if isinstance(each.content, bytes)
        else each.content[:_OPENING]
        for each in corpus.sample
    ]
    for pattern, advice in _TEXT_FAULTS:
        found = [each.id for each, text in zip(corpus.sample, texts, strict=True) if pattern.search(text)]
        if len(found) > max(1, len(texts) / 10) and not (pattern is MARKUP and "html" in stripped):
            message = f"Many texts of {corpus.name}, such as {found[0]}, {advice}."
            warn(message)


def check_labels(corpus: Corpus) -> None:
    """The names of folders and files are the user's own choice, but a column may hold no classes."""
    if corpus.layout.label_columns not in ((), (BY_NAME,)):
        _refuse_other_column(corpus)
    if not (corpus.layout.label_separator or corpus.settings.label_separator):
        _refuse_joined_labels(corpus)


def _refuse_other_column(corpus: Corpus) -> None:
    labels, documents = list(corpus.sizes), corpus.documents

    def refuse(cause: str, found: list[str], remedy: str = "name the column of classes with --label-column") -> None:
        if found:
            raise CorpusError(f"The labels of {corpus.name} {cause} ({_examples(found)}): {remedy}.")

    structures = list(filter(_STRUCTURE.fullmatch, labels))
    refuse("hold JSON", structures, "put a name or a JSON list of names in the cell, or name another --label-column")
    if corpus.layout.delimiter and len(labels) > 1:
        scraps = [each for each in labels if each[0] == each[-1] == '"' and each.strip(_SCRAPS) in corpus.sizes]
        scraps += filter(_DELIMITER.search, labels)
        if any({label[end] for label in labels} == {edge} for end in (0, -1) for edge in ",;|!"):
            scraps = labels
        refuse("hold scraps of a delimiter or quote", scraps, "give what parts the cells as --delimiter")
    if len(labels) >= _ENOUGH_DOCUMENTS:
        if 2 * len(labels) > documents and all(map(_COUNT.fullmatch, labels)) and labels == sorted(labels, key=int):
            refuse("are row numbers", labels)
        if len(labels) > 0.9 * max(documents, corpus.sizes.total()):
            refuse("are nearly all different", labels)


def _examples(labels: list[str]) -> str:
    return listing([repr(label[:40]) for label in labels], 3)


def _refuse_joined_labels(corpus: Corpus) -> None:
    """Those whose separator is clear have been read as sets."""
    found = joined_names(corpus.sizes, corpus.layout.level_separator, corpus.layout.label_sets)
    if not found:
        return
    separator = max(found, key=lambda each: len(found[each]))
    others = [name for names in found.values() for name in names if separator not in name]
    shown = _examples(others[:1] + found[separator])
    remedy = f'add --label-separator "{repr(separator)[1:-1]}"'
    if others:
        remedy = f"join them all in the same way, and {remedy}"
    raise CorpusError(
        f"Some labels of {corpus.name} look like several joined ({shown}). If a document can have several labels, "
        f"{remedy}. If each is one class, add --label-separator {SINGLE_CLASSES}."
    )


def require_shared_label(test: Corpus, known: Collection[str]) -> None:
    """From here on, `test` also spells its labels as the `known` ones are spelled."""
    test.reader.spell_like(known)
    others: dict[str, None] = {}
    for label in test.labels():
        if label in known:
            return
        others[label] = None
    raise CorpusError(
        f"The labels of {test.name} ({listing(list(others), 3)}) are none of those of training "
        f"({listing(sorted(known), 3)}): check --label-column and --label-names."
    )
