"""Where each term stands in a text as the user wrote it. Counting keeps no places, so this takes its steps again."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from textfs.text.analyzer import CHARACTER_PREFIX, Analyzer, analyzer_for, token_spans
from textfs.text.cleaning import MATCHED_LINE_LENGTH, MENTION, URL, blanked, cleaned
from textfs.text.kinds import TERM
from textfs.text.normalizing import continues, normalize
from textfs.text.seeking import SOUGHT_PREFIX, term_pattern

Span = tuple[int, int]

_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|noscript|template)\b.*?(?:</\1|\Z)[^>]*>?"
    r"""|<[a-z/!?](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+>?""",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&#?\w+;?", re.ASCII)
_LINE = re.compile(r"[^\r\n]+")


class Places(NamedTuple):
    """`words` are spans of the text, in order. For each occurrence of a term, `terms` has the words that it touches."""

    words: list[Span]
    terms: dict[str, list[range]]


def places_in(text: str, analyzer: Analyzer) -> Places:
    """Its terms are those of `Analyzer.terms`, as often."""
    body, settings = analyzer.body(text), analyzer.settings
    # A model of characters cuts no words, but a reader wants them.
    cutter = analyzer_for(replace(settings, features="words")) if settings.features == "chars" else analyzer
    anonymous = analyzer.anonymous(body)
    tokens, kinds = cutter.tokens(anonymous)
    spans = token_spans(anonymous, tokens)
    found = list(_characters(body, analyzer.gram_text(anonymous, tokens, kinds), analyzer))
    if cutter is analyzer:
        found += [(token, span) for token, kind, span in zip(tokens, kinds, spans, strict=True) if kind & TERM]
        phrases = analyzer.phrases(tokens, kinds, body)
        found += [(phrase, (spans[first][0], spans[second][1])) for phrase, first, second in phrases]
    spans = [(start, end) for start, end in spans if start < end]
    starts, terms = [start for start, _ in spans], defaultdict(list)
    for term, (start, end) in found:
        terms[term].append(range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)))
    origins = _origins(text, body, analyzer)
    return Places([(origins[start][0], origins[end - 1][1]) for start, end in spans], dict(terms))


def _characters(body: str, gram_text: str, analyzer: Analyzer) -> Iterator[tuple[str, Span]]:
    """The terms that are found without cutting."""
    starts, grams = analyzer.character_grams(gram_text)
    for start, gram in zip(starts.tolist(), analyzer.gram_terms(grams), strict=True):
        if analyzer.is_gram_term(gram):
            yield gram, (start, start + len(gram.removeprefix(CHARACTER_PREFIX)))
    sought = [(SOUGHT_PREFIX + term, term_pattern(term)) for term in analyzer.seeker.in_text(body)]
    for term, pattern in [*analyzer.literals(body), *sought]:
        yield from ((term, match.span()) for match in pattern.finditer(body))


def _origins(text: str, body: str, analyzer: Analyzer) -> list[Span]:
    """For each character of the body, what it came from."""
    text, origins = _cleaned(text, analyzer)
    starts = [place for place, character in enumerate(text) if not place or not continues(character)]
    origins = [
        (origins[start][0], origins[end - 1][1])
        for start, end in zip(starts, [*starts[1:], len(text)], strict=False)
        for _ in normalize(text[start:end])
    ]
    spelled = analyzer.spelled(text)  # simplifying swaps one character for one
    return _kept(body, spelled, (origins + origins[-1:] * len(spelled))[: len(spelled)])


def _cleaned(text: str, analyzer: Analyzer) -> tuple[str, list[Span]]:
    """Clean a step at a time. What a step takes out is blanked first, so that no word is taken for its copy there."""
    settings, origins = analyzer.settings, [(place, place + 1) for place in range(len(text))]
    plain = replace(settings, strip=(), drop_lines=None, boilerplate=())
    if "html" in settings.strip and (visible := cleaned(text, replace(plain, strip=("html",)))) != text:
        guide = _UNSEEN.sub(blanked, text)
        for entity in _ENTITY.finditer(guide):
            origins[entity.start()] = entity.span()
        guide = _ENTITY.sub(lambda entity: html.unescape(entity[0]).ljust(len(entity[0])), guide)
        text, origins = visible, _kept(visible, guide, origins)
    if settings.drop_lines is not None:
        dropped = re.compile(settings.drop_lines).search
        guide = _LINE.sub(lambda line: blanked(line) if dropped(line[0], 0, MATCHED_LINE_LENGTH) else line[0], text)
        origins = _kept(text := cleaned(text, replace(plain, drop_lines=settings.drop_lines)), guide, origins)
    for name, pattern in (("urls", URL), ("mentions", MENTION)):
        if name in settings.strip:
            guide = pattern.sub(blanked, text)
            origins = _kept(text := pattern.sub(" ", text), guide, origins)
    if settings.boilerplate:  # each line keeps its end, or nothing
        lines, text = text.splitlines(True), cleaned(text, replace(plain, boilerplate=settings.boilerplate))
        ends = zip(lines, text.split("\n"), strict=False)
        guide = "".join(end.rstrip().rjust(len(line.rstrip())).ljust(len(line)) for line, end in ends)
        origins = _kept(text, guide, origins)
    return text, origins


def _kept(text: str, guide: str, origins: list[Span]) -> list[Span]:
    """The origins of a text whose characters, but for spaces, stand in `guide` in the same order."""
    if text == guide:
        return origins
    kept, place = [], -1
    for character in text:
        if not character.isspace():
            place = max(place, guide.find(character, place + 1))
        kept.append(origins[max(place, 0)])
    return kept
