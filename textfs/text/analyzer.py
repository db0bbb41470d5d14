"""One text to its terms."""

import re
from collections import Counter
from functools import cached_property, lru_cache

import numpy as np

from textfs.errors import import_extra
from textfs.settings import TextSettings
from textfs.text.normalizing import code_points, is_word_character, normalize
from textfs.text.segmenting import Segmenter, make_segmenter

# Text is lower-cased, so no word can start like this.
CHARACTER_PREFIX = "CHAR:"
# A line pattern sees this much of each line, which keeps one such as .*x linear in the size of a document.
MATCHED_LINE_LENGTH = 1000

_LINE_END = re.compile(r"\r\n?|\n")
_LETTER = re.compile(r"[^\W\d_]|[\U00020000-\U0003ffff]")
_POINT_BITS = np.uint64(21)
_CONVERTED_PIECE = 4096


class Analyzer:
    """Applies text settings. Get one from `analyzer_for`, since building it can take a second.

    >>> analyzer_for(TextSettings(stopwords=("的",))).terms("球队的比赛，2024")
    Counter({'球队': 1, '比赛': 1})
    """

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._dropped = None if settings.drop_lines is None else re.compile(settings.drop_lines)
        self._converter = None
        if settings.simplify:
            self._converter = import_extra("opencc", "simplify", "Converting traditional script").OpenCC("t2s")
        self._stopwords = frozenset(self._simplified(normalize(word)).strip() for word in settings.stopwords)

    @cached_property
    def _segment(self) -> Segmenter:
        words = tuple((self._simplified(normalize(word)), frequency) for word, frequency in self.settings.user_words)
        return make_segmenter(self.settings.segmenter, words)

    def _simplified(self, text: str) -> str:
        if self._converter is None:
            return text
        pieces = re.findall(f"(?s).{{1,{_CONVERTED_PIECE}}}(?:[^\n。]{{0,{_CONVERTED_PIECE}}})", text)
        return "".join(map(self._converter.convert, pieces))

    def prepare(self, text: str) -> tuple[str, str]:
        """The whole text, normalised; and its body, the part that gives terms and identifies the document."""
        whole = body = self._simplified(normalize(text))
        if self._dropped is not None:
            kept = (line for line in _LINE_END.split(text) if not self._dropped.search(line, 0, MATCHED_LINE_LENGTH))
            body = self._simplified(normalize("\n".join(kept)))
        return whole, body

    def tokens(self, body: str) -> Counter[str]:
        """Words, still with stopwords and punctuation: `is_term` is cheaper on a vocabulary than on every text."""
        return Counter() if self.settings.features == "chars" else self._segment(body)

    def is_term(self, token: str) -> bool:
        return token not in self._stopwords and _LETTER.search(token) is not None

    def character_grams(self, body: str) -> tuple[np.ndarray, np.ndarray]:
        """The distinct 1- and 2-grams of word characters as numbers (see `gram_terms`), and their counts."""
        if self.settings.features == "words":
            return np.empty(0, dtype=np.uint64), np.empty(0, dtype=np.intp)
        points = code_points(body)
        inside = is_word_character(points)
        points = points.astype(np.uint64)
        pairs = (points[1:] << _POINT_BITS | points[:-1])[inside[1:] & inside[:-1]]
        return np.unique(np.concatenate([points[inside], pairs]), return_counts=True)

    def terms(self, text: str) -> Counter[str]:
        """Every term of `text`, with its count."""
        body = self.prepare(text)[1]
        found = Counter({token: count for token, count in self.tokens(body).items() if self.is_term(token)})
        grams, counts = self.character_grams(body)
        found.update(dict(zip(gram_terms(grams), counts.tolist(), strict=True)))
        return found


def gram_terms(grams: np.ndarray) -> list[str]:
    """The terms that gram numbers stand for."""
    points = np.column_stack([grams & (np.uint64(1) << _POINT_BITS) - np.uint64(1), grams >> _POINT_BITS])
    return [CHARACTER_PREFIX + gram for gram in np.ascontiguousarray(points, "<u4").view("<U2").ravel().tolist()]


@lru_cache(maxsize=4)
def analyzer_for(settings: TextSettings) -> Analyzer:
    """One analyzer per process and settings: the segmenters cannot be pickled, so each worker builds its own."""
    return Analyzer(settings)
