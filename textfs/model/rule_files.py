"""Rules as users give them: a table with the columns `term`, `label` and `rule`."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from textfs.corpus.sources.memory import frame_rows, label_text
from textfs.errors import SettingsError, TextfsWarning, listing
from textfs.model.rules import HINT, KINDS, Rule
from textfs.runtime.files import files_in
from textfs.text.analyzer import CHARACTER_PREFIX, Analyzer
from textfs.text.normalizing import normalize
from textfs.text.wordlists import table_rows, unguarded

_COLUMNS = ("term", "label", "rule")


def load_rules(source: Any, analyzer: Analyzer, *, is_vocabulary: bool = False) -> tuple[Rule, ...]:
    """From files, a data frame, or rows as mappings or tuples. In a vocabulary, most rows hold no rule."""
    rules, unread, read = [], dict[str, None](), {*_COLUMNS, *["kind"] * is_vocabulary}
    for place, cells in _rows(source, is_vocabulary):
        unread |= {name: None for name, cell in cells.items() if name not in read and label_text(cell)}
        term, label, kind = (unguarded(label_text(cells.get(name))) for name in _COLUMNS)
        if not (label or kind or (term and not is_vocabulary)):
            continue
        term = " ".join(analyzer.mended(analyzer.spelled(term.removeprefix(CHARACTER_PREFIX))).split())
        if not term or not label:
            raise SettingsError(f"{place}: a rule needs a term and a label, in columns of those names.")
        if (kind := normalize(kind) or HINT) not in KINDS:
            raise SettingsError(f"{place}: the rule {kind!r} is unknown: write {', '.join(KINDS)}, or nothing.")
        rules.append(Rule(term, label, kind))
    if not rules and not is_vocabulary and files_in(source):
        warnings.warn(f"{files_in(source)[0]} holds no rules, so the model has none.", TextfsWarning, stacklevel=2)
    if unread:
        message = f"These columns of {'--vocabulary' if is_vocabulary else '--rules'} are not read: "
        message += f"{listing(list(unread), 12)}. To steer a term, fill in its label and rule."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    return tuple(dict.fromkeys(rules))


def _rows(source: Any, is_vocabulary: bool) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for path in files_in(source):
        if (rows := table_rows(path)) is None and not is_vocabulary:
            raise SettingsError(f"{path} has no column named term: start it with the header term,label,rule.")
        yield from rows or ()
    if source is not None and not files_in(source) and not is_vocabulary:
        for number, row in enumerate([each.cells for each in frame_rows(source) or ()] or source, start=1):
            if not isinstance(row, Mapping | tuple | list):
                raise SettingsError(f"Rule {number} is {row!r}: give each as (term, label) or (term, label, rule).")
            yield f"Rule {number}", row if isinstance(row, Mapping) else dict(zip(_COLUMNS, row, strict=False))
