"""One text to its terms: words, phrases of two words with a space between them, and characters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import compress, filterfalse

import numpy as np

from textfs.settings import TextSettings
from textfs.text.cleaning import cleaned
from textfs.text.normalizing import code_points, is_word_character, normalize
from textfs.text.repeated_lines import field_names
from textfs.text.segmenting import RARE_IDEOGRAPH, Segmented, Segmenter, is_dictionary_word, make_segmenter
from textfs.text.simplifying import simplifier

# Text is lower-cased, so no word can start like this.
CHARACTER_PREFIX = "CHAR:"
# In a longer text, phrases say no more than its words do, and are slow to count. Negated ones are always counted.
LONGEST_PHRASED_TEXT = 500

_NEGATORS = frozenset(
    "不 没 沒 无 無 未 别 別 非 莫 勿 没有 沒有 不是 不太 不够 不会 不能 不要 不算 不再 不用 不怎么 没什么 "  # noqa: SIM905
    "没法 无法 并不 并非 毫无 毫不 从不 从未 绝不 很不 not no never".split()
)
_NEGATION = re.compile(r"[不没沒无無未]")
_LETTER = re.compile(r"[^\W\d_]|[\U00020000-\U0003ffff]")
_IDEOGRAPH = re.compile(r"[\u3400-\u9fff\U00020000-\U0003ffff]")
_POINT_BITS = np.uint64(21)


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
    ['满意', '不 满意', '不', '意', '满']
    """

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._simplified = simplifier(settings.rules) if settings.simplify else str
        self._is_readable = settings.features == "readable"
        self._stopwords = {
            self.spelled(word).strip() for word in (*settings.stopwords, *field_names(settings.boilerplate))
        }
        if self._is_readable:
            self._stopwords = {word for word in self._stopwords - _NEGATORS if not _NEGATION.match(word)}
        self._takes_any = settings.rules > 1 and settings.segmenter == "whitespace"
        if self._takes_any:  # numbers may stand for words there
            self._stopwords = set(filterfalse(str.isdecimal, self._stopwords))
        self._own_words = {word for word, _ in settings.user_words if settings.rules > 1}
        self._can_pair = lru_cache(2**16)(self._is_plain_word)
        self._forced = frozenset(settings.forced_terms)
        self._phrase_heads = {term.partition(" ")[0] for term in self._forced if " " in term}
        self._phrase_heads |= _NEGATORS if self._is_readable else set()
        self._banned = frozenset(map(spelling, settings.banned_terms))
        longer = [term.removeprefix(CHARACTER_PREFIX) for term in settings.banned_terms if len(spelling(term)) > 1]
        patterns = map(_as_pattern, sorted(longer, key=len, reverse=True))
        self._banned_text = re.compile("|".join(patterns)) if longer else None

    @cached_property
    def _segment(self) -> Segmenter:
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
        if text == term:
            is_whole = bool if self.settings.segmenter == "whitespace" else is_dictionary_word
            return features != "chars" and len(words := term.split(" ")) <= 2 and all(map(is_whole, words))
        return features in ("chars", "both") and len(text) <= 2

    def spelled(self, text: str) -> str:
        """Normalised, and simplified if the settings say so."""
        return self._simplified(normalize(text))

    def body(self, text: str) -> str:
        """The part of a text that gives terms, and that identifies the document."""
        return self.spelled(cleaned(text, self.settings))

    def tokens(self, body: str) -> Counter[str]:
        """Words and phrases, still with stopwords and punctuation: `is_term` is cheaper on a whole batch."""
        found: Counter[str] = Counter()
        if self.settings.features != "chars":
            found = (segmented := self._segment(body)).counts
            found.pop(" ", None)
            found.update(self._phrases(segmented, self._is_readable and len(body) <= LONGEST_PHRASED_TEXT))
        for first in self._literals.keys() & body if self._literals else ():
            for term, pattern in self._literals[first]:
                if count := len(pattern.findall(body)):
                    found[term] = count
        return found

    def _phrases(self, segmented: Segmented, every: bool) -> list[str]:
        if not every and not any(map(segmented.counts.__contains__, self._phrase_heads)):
            return []
        words = segmented.in_order()
        places: Iterable[int] = range(len(words) - 1)
        if not every:
            places = compress(places, map(self._phrase_heads.__contains__, words))
        phrases = []
        for place in places:
            first, second = words[place : place + 2]
            if second == " " and first.isascii() and place + 2 < len(words) and words[place + 2].isascii():
                second = words[place + 2]  # in English a space parts words, and in Chinese clauses
            is_wanted = every or (self._is_readable and first in _NEGATORS)
            if (is_wanted and self._can_pair(first) and self._can_pair(second)) or f"{first} {second}" in self._forced:
                phrases.append(f"{first} {second}")
        return phrases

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
        if token in self._forced:
            return True
        is_gram = token.startswith(CHARACTER_PREFIX)
        is_plain = " " in token or (is_gram and not self._is_readable)
        return (is_plain or self._is_word(token.removeprefix(CHARACTER_PREFIX))) and self.is_allowed(token)

    def character_grams(self, body: str) -> tuple[np.ndarray, np.ndarray]:
        """The distinct ideographs, or 1- and 2-grams, as numbers (see `gram_terms`); and their counts."""
        if self.settings.features == "words":
            return np.empty(0, dtype=np.uint64), np.empty(0, dtype=np.intp)
        points = code_points(body if self._banned_text is None else self._banned_text.sub(" ", body))
        if self._is_readable:
            ideographs, counts = np.unique(points[_is_ideograph(points)], return_counts=True)
            return ideographs.astype(np.uint64), counts
        inside = is_word_character(points)
        points = points.astype(np.uint64)
        pairs = (points[1:] << _POINT_BITS | points[:-1])[inside[1:] & inside[:-1]]
        return np.unique(np.concatenate([points[inside], pairs]), return_counts=True)

    def gram_terms(self, grams: np.ndarray) -> list[str]:
        """The terms that gram numbers stand for."""
        points = np.column_stack([grams & (np.uint64(1) << _POINT_BITS) - np.uint64(1), grams >> _POINT_BITS])
        prefix = "" if self._is_readable else CHARACTER_PREFIX
        return [prefix + gram for gram in np.ascontiguousarray(points, "<u4").view("<U2").ravel().tolist()]

    def is_token_term(self, token: str) -> bool:
        """As `is_term`, for what `tokens` gave."""
        return not (self._is_readable and _IDEOGRAPH.fullmatch(token)) and self.is_term(token)

    def terms(self, text: str) -> Counter[str]:
        """Every term of `text`, with its count."""
        numbers, counts = self.character_grams(body := self.body(text))
        grams = zip(self.gram_terms(numbers), counts.tolist(), strict=True)
        words = {token: count for token, count in self.tokens(body).items() if self.is_token_term(token)}
        return Counter(words | {gram: count for gram, count in grams if self.is_term(gram)})


def _is_ideograph(points: np.ndarray) -> np.ndarray:
    return ((points >= 0x3400) & (points < 0xA000)) | ((points >= 0x20000) & (points < 0x40000))


def _as_pattern(text: str) -> str:
    """Matches the text, with or without its spaces, but not inside a longer English word."""
    before, after = (bool(re.match("[a-z]", end)) for end in (text[0], text[-1]))
    return "(?<![a-z])" * before + " *".join(map(re.escape, text.split())) + "(?![a-z])" * after


@lru_cache(maxsize=4)
def analyzer_for(settings: TextSettings) -> Analyzer:
    """One analyzer per process and settings: the segmenters cannot be pickled, so each worker builds its own."""
    return Analyzer(settings)
