"""Where each term stands in a text as the user wrote it. Counting keeps no places, so this takes its steps again."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from textfs.settings import TextSettings
from textfs.text.analyzer import TERM, Analyzer, analyzer_for, token_spans
from textfs.text.cleaning import blanked, visible_text, without_lines, without_matches
from textfs.text.normalization import continues, normalize
from textfs.text.segmentation import Span
from textfs.text.terms import unprefixed

_UNSEEN = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(script|style|noscript|template)\b.*?(?:</\1|\Z)[^>]*>?"
    r"""|<[a-z/!?](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+>?"""
)
_ENTITY = re.compile(r"(?a)&#?\w+;?")


class Spans(NamedTuple):
    """`words` are spans of the text, in order. For each occurrence of a term, `terms` has the words that it touches."""

    words: list[Span]
    terms: dict[str, list[range]]


def spans_in(text: str, analyzer: Analyzer) -> Spans:
    """Its terms are those of `Analyzer.terms`, as often."""
    body, settings = analyzer.body(text), analyzer.settings
    # A model of characters cuts no words, but a reader wants them.
    cutter = analyzer_for(replace(settings, features="words")) if settings.features == "chars" else analyzer
    anonymous = analyzer.anonymous(body)
    tokens, kinds = cutter.tokens(anonymous)
    spans = list(token_spans(anonymous, tokens))
    places, grams = analyzer.grams(analyzer.gram_text(anonymous, tokens, kinds))
    found = [
        (gram, (start, start + len(unprefixed(gram))))
        for start, gram in zip(places.tolist(), analyzer.gram_terms(grams), strict=True)
        if analyzer.is_gram_term(gram)
    ]
    found += analyzer.matches(body)
    if cutter is analyzer:
        found += [(token, span) for token, kind, span in zip(tokens, kinds, spans, strict=True) if kind & TERM]
        phrases = analyzer.phrases(anonymous, tokens, kinds)
        found += [(phrase, (spans[first][0], spans[second][1])) for phrase, first, second in phrases]
    spans = [(start, end) for start, end in spans if start < end]
    starts, terms = [start for start, _ in spans], defaultdict(list)
    for term, (start, end) in found:
        terms[term].append(range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)))
    origins = _origins(text, body, analyzer)
    return Spans([_joined(origins, *span) for span in spans], terms)


def _joined(origins: list[Span], start: int, end: int) -> Span:
    return origins[start][0], origins[end - 1][1]


def _origins(text: str, body: str, analyzer: Analyzer) -> list[Span]:
    """For each character of the body, what it came from."""
    cleaned, origins = _cleaned(text, analyzer.settings)
    text = analyzer.visible(cleaned)
    origins = _kept(text, cleaned, origins)
    starts = [place for place, character in enumerate(text) if not place or not continues(character)]
    clusters = pairwise([*starts, len(text)])
    origins = [_joined(origins, start, end) for start, end in clusters for _ in normalize(text[start:end])]
    spelled = analyzer.spelled(text)  # simplifying swaps one character for one
    return _kept(body, spelled, origins + origins[-1:] * len(spelled))


def _cleaned(text: str, settings: TextSettings) -> tuple[str, list[Span]]:
    """With the origin of each character. Each step's guide has blanks for what that step takes out.

    So no word is taken for its copy there.
    """
    origins = list(pairwise(range(len(text) + 1)))
    visible = visible_text(text, settings)
    if visible != text:
        guide = _UNSEEN.sub(blanked, text)
        for entity in _ENTITY.finditer(guide):
            origins[entity.start()] = entity.span()
        guide = _ENTITY.sub(lambda entity: html.unescape(entity[0]).ljust(len(entity[0])), guide)
        origins = _kept(visible, guide, origins)
    text = without_matches(visible, settings)
    origins = _kept(text, without_matches(visible, settings, keeps_places=True), origins)
    if not settings.boilerplate:
        return text, origins
    rest = without_lines(text, settings.boilerplate)  # each line keeps its end, or nothing
    ends = zip(text.splitlines(True), rest.split("\n"), strict=False)
    guide = "".join(end.rstrip().rjust(len(line.rstrip())).ljust(len(line)) for line, end in ends)
    return rest, _kept(rest, guide, origins)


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
