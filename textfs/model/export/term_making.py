"""A model's text settings as plain lists and switches, so that a port needs nothing of their history."""

from typing import Any

from textfs.errors import ModelError
from textfs.model.export.patterns import javascript_pattern
from textfs.settings import TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.identifiers import IDENTIFIER
from textfs.text.negation import DEGREES, DENIALS, DENYING_INITIALS, MOST_DEGREES, NEGATORS
from textfs.text.repeated_lines import field_names
from textfs.text.segmenting import whole_words
from textfs.text.simplifying import AMBIGUOUS


def term_making(settings: TextSettings) -> dict[str, Any]:
    if settings.simplify and settings.rules < 4:
        raise ModelError("An earlier release's --simplify cannot be exported: train the model again.")
    if "html" in settings.strip and settings.rules < 3:
        raise ModelError("An earlier release's --strip html cannot be exported: train the model again.")
    analyzer = analyzer_for(settings)
    is_cut = settings.segmenter != "whitespace"
    own = tuple((analyzer.spelled(word), frequency) for word, frequency in settings.user_words if is_cut)
    whole = whole_words(settings.segmenter, own, settings.rules)
    return {
        "strip": list(settings.strip),
        "drop_lines": None if settings.drop_lines is None else javascript_pattern(settings.drop_lines),
        "boilerplate": list(settings.boilerplate),
        "field_names": sorted(field_names(settings.boilerplate)),
        "character_pairs": settings.character_pairs if settings.simplify else "",
        "ambiguous_characters": AMBIGUOUS if settings.simplify else {},
        "mends_negations": analyzer._mends_negations,
        "identifier": IDENTIFIER.pattern if analyzer.hides_identifiers else None,
        "segmenter": settings.segmenter,
        "dictionary": _dictionary([entry for entry in own if entry[0] not in whole]),
        "whole_words": sorted(whole),
        "split_words": sorted(word for word, frequency in dict(own).items() if frequency == 0),
        "features": settings.features,
        "stopwords": sorted(analyzer._stopwords),
        "any_token_is_a_word": analyzer._takes_any,
        "user_words": sorted(analyzer._own_words),
        "negators": sorted(NEGATORS),
        "denials": {
            "words": sorted(DENIALS) if analyzer.hides_negated else [],
            "degrees": sorted(DEGREES),
            "most_degrees": MOST_DEGREES,
            "initials": list(DENYING_INITIALS) if analyzer.hides_negated else [],
        },
        "forced_terms": list(settings.forced_terms),
        "literal_terms": sorted(analyzer._literal_terms),
        "banned_terms": list(settings.banned_terms),
    }


def _dictionary(words: list[tuple[str, int | None]]) -> dict[str, int]:
    """The frequencies that the segmenter ends up with: the JavaScript one cannot work out a missing one."""
    import rjieba

    engine, found = rjieba.Jieba() if words else None, {}
    for word, frequency in words:
        assert engine
        if frequency == 0:
            if not engine.has_word(word):
                continue
            if not engine.has_word(word[0]):
                found[word[0]] = engine.add_word(word[0], 1, None)
        found[word] = engine.add_word(word, frequency, None)
    # No cut holds a space, and one would break the dictionary's line.
    return {word: frequency for word, frequency in found.items() if word.split() == [word]}
