"""One text to its terms: words, phrases of two words with a space between them, and characters."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress, filterfalse

import numpy as np

from textfs.settings import TextSettings
from textfs.text.cleaning import blanked, cleaned
from textfs.text.identifiers import IDENTIFIER, without_identifiers
from textfs.text.kinds import (
    ASCII,
    DEGREE,
    DENIES,
    HEADS,
    HIDDEN,
    JOINED,
    NEGATED,
    NEGATES,
    PAIRS,
    SKIPPED,
    SPACE,
    SPLITS,
    TERM,
)
from textfs.text.negation import DEGREES, DENIALS, DENYING_INITIALS, NEGATORS, negate
from textfs.text.normalizing import code_points, is_word_character, normalize, normalize_all
from textfs.text.packing import TermIndex, Terms
from textfs.text.repeated_lines import field_names
from textfs.text.seeking import SOUGHT_PREFIX, Seeker
from textfs.text.segmenting import RARE_IDEOGRAPH, TEXT_END, Segmenter, is_dictionary_word, make_segmenter
from textfs.text.simplifying import simplifier

# Text is lower-cased, so no word can start like this.
CHARACTER_PREFIX = "CHAR:"
# In a longer text, phrases say no more than its words do, and are slow to count. Negated ones are always counted.
LONGEST_PHRASED_TEXT = 500

_NEGATION = re.compile(r"[不没沒无無未]")
_LETTER = re.compile(r"[^\W\d_]|[\U00020000-\U0003ffff]")
_IDEOGRAPH = re.compile(r"[\u3400-\u9fff\U00020000-\U0003ffff]")
# Marks that people type inside a negated word, as in 不.好吃, often to get past a filter.
_STRAY = r"[ .*·]"
_BROKEN_NEGATION = re.compile(
    f"{_NEGATION.pattern}(?:{_STRAY}{{0,2}}{_IDEOGRAPH.pattern}(?<!{_NEGATION.pattern})){{1,2}}"
)
_HAS_STRAY = re.compile(f"{_NEGATION.pattern}.?{_STRAY}")
_POINT_BITS = np.uint64(21)
_MOST_REMEMBERED = 2**18


class _Remembered(dict[str, int]):
    """A function's results. Through `map`, looking them up is several times faster than an `lru_cache`."""

    def __init__(self, function: Callable[[str], int]) -> None:
        self._function = function

    def __missing__(self, key: str) -> int:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[key] = value = self._function(key)
        return value


def is_word(term: str) -> bool:
    """Single characters and phrases say little about where a text is from."""
    return len(term) > 1 and " " not in term and not term.startswith(CHARACTER_PREFIX)


def are_ordered(terms: Terms) -> np.ndarray:
    """Which are phrases or grams with the prefix."""
    found = terms.initials == ord(CHARACTER_PREFIX[0])
    found[np.searchsorted(terms.bounds, np.flatnonzero(terms.points == ord(" ")), "right") - 1] = True
    return found


def are_words(terms: Terms) -> np.ndarray:
    """`is_word` for each."""
    return (terms.lengths > 1) & ~are_ordered(terms)


def spelling(term: str) -> str:
    """The characters of a term, as they stand in a Chinese text."""
    return term.removeprefix(CHARACTER_PREFIX).replace(" ", "")


def described(term: str, features: str) -> dict[str, str]:
    """Among readable terms, a single ideograph counts wherever it stands, and needs no prefix: it is never a word."""
    is_gram = term.startswith(CHARACTER_PREFIX) or (features == "readable" and _IDEOGRAPH.fullmatch(term))
    kind = "chars" if is_gram else "phrase" if " " in term else "word"
    return {"term": term.removeprefix(CHARACTER_PREFIX), "kind": kind}


class Analyzer:
    """Applies text settings. Get one from `analyzer_for`, since building it can take a second.

    >>> list(analyzer_for(TextSettings()).terms("不满意的，2024"))
    ['不 满意', '不']
    """

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._simplified = simplifier(settings)
        self._is_readable = settings.features == "readable"
        self.hides_negated = self._is_readable and settings.rules > 3
        self.hides_identifiers = settings.rules > 3
        self._stopwords = {
            self.spelled(word).strip() for word in (*settings.stopwords, *field_names(settings.boilerplate))
        }
        if self._is_readable:
            self._stopwords = {word for word in self._stopwords - NEGATORS if not _NEGATION.match(word)}
        self._takes_any = settings.rules > 1 and settings.segmenter == "whitespace"
        if self._takes_any:  # numbers may stand for words there
            self._stopwords = set(filterfalse(str.isdecimal, self._stopwords))
        spelled = self.spelled if settings.rules > 3 else str
        self._own_words = {spelled(word) for word, _ in settings.user_words if settings.rules > 1}
        self.kind_of = _Remembered(self._kind).__getitem__
        self.is_gram_term = _Remembered(self._is_gram_term).__getitem__
        self._mends_negations = settings.rules > 2 and settings.segmenter != "whitespace"
        self.seeker = Seeker(settings.sought_terms)
        self.forced = frozenset(settings.forced_terms)
        self._phrase_heads = {term.partition(" ")[0] for term in self.forced if " " in term}
        self._banned = frozenset(map(spelling, settings.banned_terms))
        self.is_steered = bool(self.forced or self._banned)
        longer = [term.removeprefix(CHARACTER_PREFIX) for term in settings.banned_terms if len(spelling(term)) > 1]
        patterns = map(_as_pattern, sorted(longer, key=len, reverse=True))
        self._banned_text = re.compile("|".join(patterns)) if longer else None

    @cached_property
    def segmenter(self) -> Segmenter:
        if self.settings.features == "chars":
            return Segmenter(lambda text: [TEXT_END] * text.count(TEXT_END), lambda _: None)
        words = tuple((self.spelled(word), frequency) for word, frequency in self.settings.user_words)
        return make_segmenter(self.settings.segmenter, words, self.settings.rules)

    @cached_property
    def _literals(self) -> dict[str, list[tuple[str, re.Pattern[str]]]]:
        """By first character, the forced terms that nothing else would find. They count wherever they stand."""
        found = defaultdict(list)
        for term in filterfalse(self._comes_by_itself, self.settings.forced_terms):
            text = term.removeprefix(CHARACTER_PREFIX)
            found[text[0]].append((term, re.compile(_as_pattern(text))))
        return found

    def _comes_by_itself(self, term: str) -> bool:
        text, features = term.removeprefix(CHARACTER_PREFIX), self.settings.features
        if self.hides_identifiers and IDENTIFIER.search(text):
            return False
        if text == term:
            is_whole = bool if self.settings.segmenter == "whitespace" else is_dictionary_word
            return features != "chars" and len(words := term.split(" ")) <= 2 and all(map(is_whole, words))
        return features in ("chars", "both") and len(text) <= 2

    def spelled(self, text: str) -> str:
        """Normalised, and simplified if the settings say so."""
        return self._simplified(normalize(text))

    def body(self, text: str) -> str:
        """The part of a text that gives terms, and that identifies the document."""
        return self.mended(self.spelled(cleaned(text, self.settings)))

    def bodies(self, texts: Sequence[str]) -> list[str]:
        """`body` of each, with fewer calls where nothing is cleaned."""
        settings = self.settings
        if settings.strip or settings.boilerplate or settings.drop_lines is not None:
            return list(map(self.body, texts))
        spelled = map(self._simplified, normalize_all(texts))
        return [self.mended(text) if _HAS_STRAY.search(text) else text for text in spelled]

    def anonymous(self, body: str) -> str:
        """The text that is cut into terms. Rules and forced terms are sought in the whole body."""
        return without_identifiers(body, self._own_words) if self.hides_identifiers else body

    def mended(self, text: str) -> str:
        """Without stray marks before the two ideographs that follow a negation."""
        if self._mends_negations and _HAS_STRAY.search(text):
            return _BROKEN_NEGATION.sub(lambda match: re.sub(_STRAY, "", match[0]), text)
        return text

    @cached_property
    def _literal_terms(self) -> set[str]:
        return {term for terms in self._literals.values() for term, _ in terms}

    def literals(self, body: str) -> Iterator[tuple[str, re.Pattern[str]]]:
        """Those that the text may hold, with their patterns."""
        candidates = (each for first in sorted(self._literals.keys() & body) for each in self._literals[first])
        return (each for each in candidates if self._is_token_term(each[0]))

    def literal_counts(self, body: str) -> dict[str, int]:
        counts = {term: len(pattern.findall(body)) for term, pattern in self.literals(body)}
        return {term: count for term, count in counts.items() if count}

    @cached_property
    def _exceptions(self) -> TermIndex:
        own = (self.spelled(word) for word, _ in self.settings.user_words)
        steering = (*self._phrase_heads, *self._banned, *self._literal_terms)
        return TermIndex({*self._stopwords, *NEGATORS, *DEGREES, *steering, *own})

    def kinds(self, tokens: Terms) -> np.ndarray:
        """`kind_of` each. Most are plain Chinese or English words, which need no asking."""
        is_chinese = (tokens.initials >= 0x4E00) & (tokens.initials <= 0x9FD5)
        is_letter = (tokens.points >= ord("a")) & (tokens.points <= ord("z"))
        is_english = np.logical_and.reduceat(is_letter, tokens.bounds[:-1])
        is_gram = is_chinese & (tokens.lengths == 1) & self._is_readable
        kinds = (PAIRS | TERM * ~is_gram | ASCII * is_english).astype(np.uint16)
        is_joined = np.isin(tokens.initials, code_points(DENYING_INITIALS))
        others = np.flatnonzero(~(is_chinese | is_english) | is_joined | (self._exceptions.find(tokens) >= 0))
        kinds[others] = list(map(self.kind_of, tokens.take(others).strings()))
        return kinds

    def _kind(self, token: str) -> int:
        if token == TEXT_END:
            return 0
        if self.segmenter.pieces(token):
            return SPLITS
        return (
            TERM * (token != " " and token not in self._literal_terms and self._is_token_term(token))
            | PAIRS * self._is_plain_word(token)
            | NEGATES * (self._is_readable and token in NEGATORS)
            | HEADS * (token in self._phrase_heads)
            | ASCII * token.isascii()
            | SPACE * (token == " ")
            | self._negation_kind(token)
        )

    def _negation_kind(self, token: str) -> int:
        if not self.hides_negated:
            return 0
        if token in DENIALS:
            return DENIES
        if token in DEGREES:
            return DEGREE
        return JOINED if token[0] in DENYING_INITIALS and token not in NEGATORS else 0

    def takes_every_phrase(self, body: str) -> bool:
        return self._is_readable and len(body) <= LONGEST_PHRASED_TEXT

    def is_phrase_term(self, phrase: str) -> bool:
        """Unless the vocabulary `is_steered`, every phrase is."""
        return phrase not in self._literal_terms and self.is_term(phrase)

    def phrases(self, words: list[str], kinds: list[int], body: str) -> list[tuple[str, int, int]]:
        """Each with the places of its two words."""
        phrases, starts = [], PAIRS if self.takes_every_phrase(body) else PAIRS | NEGATES
        for place, kind in enumerate(kinds[:-1]):
            if (is_start := kind & starts == starts) or kind & HEADS:
                second = place + 1
                if kind & ASCII and words[second] == " " and second + 1 < len(words) and kinds[second + 1] & ASCII:
                    second += 1  # in English a space parts words, and in Chinese clauses
                while kinds[second] == SKIPPED and second + 1 < len(words):
                    second += 1
                if (is_start and kinds[second] & (PAIRS | NEGATED)) or (
                    kind & HEADS and kinds[second] != SKIPPED and f"{words[place]} {words[second]}" in self.forced
                ):
                    phrases.append((f"{words[place]} {words[second]}", place, second))
        return [each for each in phrases if self.is_phrase_term(each[0])] if self.is_steered else phrases

    def _is_word(self, token: str) -> bool:
        return token not in self._stopwords and (
            self._takes_any or token in self._own_words or bool(_LETTER.search(token))
        )

    def _is_plain_word(self, token: str) -> bool:
        return self._is_word(token) and not RARE_IDEOGRAPH.match(token)  # the fast engine sets those apart

    def is_allowed(self, term: str) -> bool:
        """Whether it is clear of the banned terms. A longer word that holds one is another word."""
        if not self._banned:
            return True
        text = term.removeprefix(CHARACTER_PREFIX)
        if not self._banned.isdisjoint([spelling(term), *(text.split(" ") if text == term else text)]):
            return False
        # Two words that spell a banned term between them.
        return " " not in text or not self._banned_text or not any(
            match.start() < text.index(" ") < match.end() for match in self._banned_text.finditer(spelling(term))
        )  # fmt: skip

    def is_term(self, token: str) -> bool:
        if token in self.forced:
            return True
        is_gram = token.startswith(CHARACTER_PREFIX)
        is_plain = " " in token or (is_gram and not self._is_readable)
        return (is_plain or self._is_word(token.removeprefix(CHARACTER_PREFIX))) and self.is_allowed(token)

    def without_banned(self, body: str) -> str:
        return body if self._banned_text is None else self._banned_text.sub(blanked, body)

    def gram_text(self, text: str, words: list[str], kinds: list[int]) -> str:
        """The text that characters are counted in, from one that was cut into these tokens."""
        if max(kinds, default=0) < JOINED:
            return self.without_banned(text)
        characters = list(self.without_banned(text))
        for kind, (start, end) in zip(kinds, token_spans(text, words), strict=True):
            if kind & (HIDDEN | JOINED):
                first = start + 1 if kind & JOINED else start
                characters[first:end] = " " * (end - first)
        return "".join(characters)

    def character_grams(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Where each ideograph, or each 1- and 2-gram, starts; and it as a number (see `gram_terms`)."""
        points = code_points("" if self.settings.features == "words" else text)
        inside = is_ideograph(points) if self._is_readable else is_word_character(points)
        singles = np.flatnonzero(inside)
        if self._is_readable:
            return singles, points[singles].astype(np.uint64)
        pairs, points = np.flatnonzero(inside[1:] & inside[:-1]), points.astype(np.uint64)
        return np.r_[singles, pairs], np.r_[points[singles], points[pairs + 1] << _POINT_BITS | points[pairs]]

    def gram_terms(self, grams: np.ndarray) -> list[str]:
        """The terms that gram numbers stand for."""
        points = np.column_stack([grams & (np.uint64(1) << _POINT_BITS) - np.uint64(1), grams >> _POINT_BITS])
        prefix = "" if self._is_readable else CHARACTER_PREFIX
        return [prefix + gram for gram in np.ascontiguousarray(points, "<u4").view("<U2").ravel().tolist()]

    def _is_gram_term(self, gram: str) -> bool:
        return bool(not self._is_readable or _IDEOGRAPH.match(gram)) and self.is_term(gram)

    def _is_token_term(self, token: str) -> bool:
        return not (self._is_readable and _IDEOGRAPH.fullmatch(token)) and self.is_term(token)

    def terms(self, text: str) -> Counter[str]:
        """Every term of `text`, with its count. For many texts, `tallying.count_terms` finds the same sooner."""
        words, phrases, grams = self.occurrences(text)
        return Counter(chain(words, phrases, filter(self.is_gram_term, grams)))

    def tokens(self, body: str) -> tuple[list[str], list[int]]:
        """With their kinds."""
        words = self.segmenter.cut(body)
        if (kinds := list(map(self.kind_of, words))) and max(kinds) >= SPLITS:
            words = [piece for word in words for piece in self.segmenter.pieces(word) or [word]]
            kinds = list(map(self.kind_of, words))
        if max(kinds, default=0) >= DENIES:
            negate(kinds)
        return words, kinds

    def occurrences(self, text: str) -> tuple[list[str], list[str], Iterable[str]]:
        """Each word and phrase as often as it occurs, and so each gram, of which `is_gram_term` picks the terms.

        The sought terms follow the phrases, once each.
        """
        body = self.body(text)
        text = self.anonymous(body)
        words, kinds = self.tokens(text)
        found = list(compress(words, map(TERM.__and__, kinds)))
        if self._literals:
            found += Counter(self.literal_counts(body)).elements()
        phrases, characters = [each[0] for each in self.phrases(words, kinds, body)], self.gram_text(text, words, kinds)
        if self.seeker.terms:
            phrases += [SOUGHT_PREFIX + term for term in self.seeker.in_text(body)]
        return found, phrases, characters if self._is_readable else self.gram_terms(self.character_grams(characters)[1])


def token_spans(text: str, tokens: Iterable[str]) -> list[tuple[int, int]]:
    """Where each stands in the text that was cut into them."""
    spans, end = [], 0
    for token in tokens:
        start = end if token.isspace() else text.index(token, end)  # a segmenter adds spaces, and drops some
        end = start + len(token.strip())
        spans.append((start, end))
    return spans


def is_ideograph(points: np.ndarray) -> np.ndarray:
    return ((points >= 0x3400) & (points < 0xA000)) | ((points >= 0x20000) & (points < 0x40000))


def _as_pattern(text: str) -> str:
    """Matches the text, with or without its spaces, but not inside a longer English word."""
    before, after = (bool(re.match("[a-z]", end)) for end in (text[0], text[-1]))
    return "(?<![a-z])" * before + " *".join(map(re.escape, text.split())) + "(?![a-z])" * after


@lru_cache(maxsize=4)
def analyzer_for(settings: TextSettings) -> Analyzer:
    """One analyzer per process and settings: the segmenters cannot be pickled, so each worker builds its own."""
    return Analyzer(settings)
