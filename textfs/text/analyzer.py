"""One text to its terms, in plain Python. `counter` finds the same terms in many texts at once.

A negated word is a term of its own, such as `不 满意`. It counts neither as itself nor as its characters.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, compress, filterfalse

import numpy as np

from textfs.settings import TextSettings
from textfs.text.artifacts import without_invisible, without_letter_spacing, without_tags
from textfs.text.cleaning import IDENTIFIER, blanked, cleaned, field_names, without_identifiers
from textfs.text.normalization import EMOJI, code_points, normalize, simplifier, word_characters
from textfs.text.segmentation import (
    RARE_IDEOGRAPH,
    TEXT_END,
    Matcher,
    Segmenter,
    Span,
    is_dictionary_word,
    rule_pattern,
    word_pattern,
)
from textfs.text.terms import CHARACTER_PREFIX, IDEOGRAPH, SOUGHT_PREFIX, Memo, TermIndex, Terms, spelling, unprefixed

# In a longer text, phrases say no more than its words do, and are slow to count. Negated ones are always counted.
LONGEST_PHRASED_TEXT = 500

DENIALS = frozenset(
    "不 没 沒 没有 沒有 不是 不太 不够 不算 不怎么 没什么 并不 并非 毫无 毫不 从不 绝不 很不".split()  # noqa: SIM905
)
"""These hide the word after them."""
NEGATORS = DENIALS.union(
    "无 無 未 别 別 非 莫 勿 不会 不能 不要 不再 不用 没法 无法 从未 not no never".split()  # noqa: SIM905
)
"""These make a phrase with the next word in a text of any length. After 无法 or 未, that word still names the topic."""
DEGREES = frozenset("很 太 是 够 算 怎么 那么 这么 特别 非常 十分".split())  # noqa: SIM905
MOST_DEGREES = 2
DENYING_INITIALS = "不没沒"
"""A word such as 不好 counts as itself, and of its characters only the first counts."""

# The kind of a token is a sum of these bits, so that arrays can hold it.
TERM = 0x1
PAIRS = 0x2  # fit for a phrase
NEGATES = 0x4  # starts a phrase even in a long text
HEADS = 0x8  # starts a forced phrase
ASCII = 0x10
SPACE = 0x20
DEGREE = 0x40  # may stand between a denial and its word
DENIES = 0x80  # hides the next word
JOINED = 0x100  # a denial and its word in one, whose later characters do not count
HIDDEN = 0x200  # none of its characters count
NEGATED = 0x400  # fit only to end a phrase
SPLITS = 0x800  # to be cut up
SKIPPED = HIDDEN | DEGREE

_NEGATION = "[不没沒无無未]"
_STRAY = "[ .*·]"  # marks that people type inside a negated word, as in 不.好吃, often to get past a filter
_HAS_STRAY = re.compile(f"{_NEGATION}.?{_STRAY}")
_BROKEN_NEGATION = re.compile(f"{_NEGATION}(?:{_STRAY}{{0,2}}{IDEOGRAPH.pattern}(?<!{_NEGATION})){{1,2}}")
_LETTER = re.compile(r"[^\W\d_]|[\U00020000-\U0003ffff]")
_EMOJI = re.compile(f"[{EMOJI}]")


class Analyzer:
    """Applies text settings. Get one from `analyzer_for`, since building it can take a second.

    >>> list(analyzer_for(TextSettings()).terms("不满意的，2024"))
    ['不 满意', '不']
    """

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        legacy = settings.legacy
        self._simplified = simplifier(settings)
        self._is_readable = settings.features == "readable"
        self._is_cut = settings.segmenter != "whitespace"
        self.hides_negated = self._is_readable and "negated_words" not in legacy
        self.hides_identifiers = "identifiers" not in legacy
        self.takes_emoji = "no_emoji" not in legacy
        self.removes_artifacts = "artifacts" not in legacy
        self.mends_negations = self._is_cut and "stray_marks" not in legacy
        self.takes_any_token = not self._is_cut and "letters_only" not in legacy
        self._user_words = tuple((self.spelled(word), frequency) for word, frequency in settings.user_words)
        self.own_words = {word for word, _ in self._user_words if "letters_only" not in legacy}
        listed = (self.spelled(word).strip() for word in (*settings.stopwords, *field_names(settings.boilerplate)))
        self.stopwords = set(filterfalse(self._is_spared, listed))
        self.forced = set(settings.forced_terms)
        self._phrase_heads = {term.split(" ")[0] for term in self.forced if " " in term}
        self._banned = set(map(spelling, settings.banned_terms))
        self.is_steered = bool(self.forced or self._banned)
        longer = (unprefixed(term) for term in settings.banned_terms if len(spelling(term)) > 1)
        pattern = "|".join(map(_literal_pattern, sorted(longer, key=len, reverse=True)))
        self._banned_text = re.compile(pattern) if pattern else None
        self._kind_of = Memo(self._kind).__getitem__
        self.is_gram_term = Memo(self._is_gram_term).__getitem__

    def _is_spared(self, stopword: str) -> bool:
        """Negations turn the next word, and in segmented text numbers may stand for words."""
        is_negation = stopword in NEGATORS or bool(re.match(_NEGATION, stopword))
        return (self._is_readable and is_negation) or (self.takes_any_token and stopword.isdecimal())

    @cached_property
    def segmenter(self) -> Segmenter:
        if self.settings.features == "chars":
            return Segmenter("none")
        if not self._is_cut:
            return Segmenter("whitespace")
        return Segmenter(self.settings.segmenter, self._user_words, "plain_jieba" not in self.settings.legacy)

    @cached_property
    def literal_terms(self) -> set[str]:
        """The forced terms that nothing else would find. They count wherever they stand."""
        return set(filterfalse(self._comes_by_itself, self.forced))

    def _comes_by_itself(self, term: str) -> bool:
        text, features = unprefixed(term), self.settings.features
        if self.hides_identifiers and IDENTIFIER.search(text):
            return False
        if text != term:
            return features in ("chars", "both") and len(text) <= 2
        words = term.split(" ")
        return features != "chars" and len(words) <= 2 and all(map(is_dictionary_word if self._is_cut else bool, words))

    @cached_property
    def _matcher(self) -> Matcher | None:
        patterns = {term: _literal_pattern(term) for term in filter(self._is_token_term, sorted(self.literal_terms))}
        patterns |= {SOUGHT_PREFIX + term: rule_pattern(term) for term in self.settings.sought_terms}
        return Matcher(patterns) if patterns else None

    def matches(self, body: str) -> Iterable[tuple[str, Span]]:
        """The literal terms and those of the rules, which may be in an identifier too."""
        return self._matcher.matches(body) if self._matcher else ()

    def visible(self, text: str) -> str:
        return without_invisible(text) if self.removes_artifacts else text

    def spelled(self, text: str) -> str:
        """Normalised, and simplified if the settings say so."""
        return self._simplified(normalize(self.visible(text)))

    def mended(self, text: str) -> str:
        """Without stray marks before the two ideographs that follow a negation."""
        if self.mends_negations and _HAS_STRAY.search(text):
            return _BROKEN_NEGATION.sub(lambda match: re.sub(_STRAY, "", match[0]), text)
        return text

    def body(self, text: str) -> str:
        """The part of a text that gives terms, and that identifies the document."""
        text = self.spelled(cleaned(text, self.settings))
        if self.removes_artifacts:
            text = without_tags(text, keeps_spaces=not self._is_cut)
            text = without_letter_spacing(text) if self._is_cut else text
        return self.mended(text)

    def anonymous(self, body: str) -> str:
        """The text that is cut into terms."""
        return without_identifiers(body, self.own_words) if self.hides_identifiers else body

    def without_banned(self, text: str) -> str:
        return self._banned_text.sub(blanked, text) if self._banned_text else text

    def is_allowed(self, term: str) -> bool:
        """Whether it is clear of the banned terms. A longer word that holds one is another word."""
        if not self._banned:
            return True
        text = unprefixed(term)
        if self._banned.intersection([spelling(term), *(text.split(" ") if text == term else text)]):
            return False
        # Two words can spell a banned term between them.
        found = self._banned_text.finditer(spelling(term)) if self._banned_text else ()
        return not any(match.start() < text.find(" ") < match.end() for match in found)

    def is_term(self, term: str) -> bool:
        is_plain = " " in term or (term.startswith(CHARACTER_PREFIX) and not self._is_readable)
        return term in self.forced or ((is_plain or self._is_word(unprefixed(term))) and self.is_allowed(term))

    def is_phrase_term(self, phrase: str) -> bool:
        """Unless the vocabulary `is_steered`, every phrase is."""
        return phrase not in self.literal_terms and self.is_term(phrase)

    def _is_gram_term(self, gram: str) -> bool:
        return bool(not self._is_readable or IDEOGRAPH.match(gram)) and self.is_term(gram)

    def _is_token_term(self, token: str) -> bool:
        return not (self._is_readable and IDEOGRAPH.fullmatch(token)) and self.is_term(token)

    def _is_word(self, token: str) -> bool:
        if token in self.stopwords:
            return False
        is_emoji = self.takes_emoji and _EMOJI.search(token)
        return self.takes_any_token or token in self.own_words or bool(is_emoji or _LETTER.search(token))

    def _kind(self, token: str) -> int:
        if token == TEXT_END:
            return 0
        if len(self.segmenter.pieces(token)) > 1:
            return SPLITS
        holds = {
            TERM: token != " " and token not in self.literal_terms and self._is_token_term(token),
            PAIRS: self._is_word(token) and not RARE_IDEOGRAPH.match(token),  # the fast engine sets those apart
            NEGATES: self._is_readable and token in NEGATORS,
            HEADS: token in self._phrase_heads,
            ASCII: token.isascii(),
            SPACE: token == " ",
            DEGREE: self.hides_negated and token in DEGREES,
            DENIES: self.hides_negated and token in DENIALS,
            JOINED: self.hides_negated and token[0] in DENYING_INITIALS and token not in NEGATORS,
        }
        return sum(bit for bit, is_so in holds.items() if is_so)

    @cached_property
    def _exceptions(self) -> TermIndex:
        lists = NEGATORS, DEGREES, self._phrase_heads, self._banned, self.literal_terms, dict(self._user_words)
        return TermIndex(self.stopwords.union(*lists))

    def kinds(self, tokens: Terms) -> np.ndarray:
        """The kind of each. Most are plain Chinese or English words, which need no asking."""
        initials, points = tokens.initials, tokens.points
        is_chinese = (initials >= 0x4E00) & (initials <= 0x9FD5)
        is_english = np.logical_and.reduceat((points >= ord("a")) & (points <= ord("z")), tokens.bounds[:-1])
        is_gram = is_chinese & (tokens.lengths == 1) & self._is_readable
        kinds = (PAIRS | TERM * ~is_gram | ASCII * is_english).astype(np.uint16)
        is_joined = np.isin(initials, code_points(DENYING_INITIALS))
        others = np.flatnonzero(~(is_chinese | is_english) | is_joined | (self._exceptions.find(tokens) >= 0))
        kinds[others] = list(map(self._kind_of, tokens.take(others).strings()))
        return kinds

    def tokens(self, text: str) -> tuple[list[str], list[int]]:
        """With their kinds, in which the tokens that follow a denial are marked."""
        words = self.segmenter.cut(text)
        kinds = list(map(self._kind_of, words))
        if SPLITS in kinds:
            words = list(chain.from_iterable(map(self.segmenter.pieces, words)))
            kinds = list(map(self._kind_of, words))
        kinds.append(0)  # as the end of a text is in a batch
        for start, kind in enumerate(kinds):
            if kind & DENIES:
                place = start + 1
                while kinds[place] & DEGREE and place - start <= MOST_DEGREES:
                    kinds[place] = SKIPPED
                    place += 1
                if not kinds[place] & DENIES:
                    kinds[place] = HIDDEN | NEGATED if kinds[place] & PAIRS else HIDDEN
        return words, kinds[:-1]

    def takes_every_phrase(self, text: str) -> bool:
        return self._is_readable and len(text) <= LONGEST_PHRASED_TEXT

    def phrases(self, text: str, words: list[str], kinds: list[int]) -> Iterator[tuple[str, int, int]]:
        """Each with the places of its two words, in a text that was cut into these tokens."""
        starts = PAIRS if self.takes_every_phrase(text) else PAIRS | NEGATES
        last = len(words) - 1
        for first, kind in enumerate(kinds[:-1]):
            is_start = kind & starts == starts
            if is_start or kind & HEADS:
                second = first + 1
                if words[second] == " " and second < last and kind & kinds[second + 1] & ASCII:
                    second += 1  # in English a space parts words, and in Chinese clauses
                while kinds[second] == SKIPPED and second < last:
                    second += 1
                phrase = f"{words[first]} {words[second]}"
                is_forced = phrase in self.forced and kinds[second] != SKIPPED
                is_phrase = is_forced or (is_start and kinds[second] & (PAIRS | NEGATED))
                if is_phrase and (not self.is_steered or self.is_phrase_term(phrase)):
                    yield phrase, first, second

    def gram_text(self, text: str, words: list[str], kinds: list[int]) -> str:
        """The text that characters are counted in, from one that was cut into these tokens."""
        allowed = self.without_banned(text)
        if not kinds or max(kinds) < JOINED:
            return allowed
        characters = list(allowed)
        for kind, (start, end) in zip(kinds, token_spans(text, words), strict=True):
            if kind >= JOINED:
                first = start + 1 if kind & JOINED else start
                characters[first:end] = " " * (end - first)
        return "".join(characters)

    def grams(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Where each ideograph, or each 1- and 2-gram, starts; and its code points in one number."""
        points = code_points("" if self.settings.features == "words" else text)
        inside = is_ideograph(points) if self._is_readable else word_characters(self.takes_emoji).take(points)
        starts = np.flatnonzero(inside)
        grams = points[starts].astype(np.uint64)
        if self._is_readable:
            return starts, grams
        pairs = np.flatnonzero(inside[1:] & inside[:-1])
        return np.r_[starts, pairs], np.r_[grams, points[pairs + 1].astype(np.uint64) << 32 | points[pairs]]

    def gram_terms(self, grams: np.ndarray) -> list[str]:
        """The terms that those numbers stand for."""
        prefix = "" if self._is_readable else CHARACTER_PREFIX
        return [prefix + gram for gram in grams.astype("<u8").view("<U2").tolist()]

    def occurrences(self, text: str) -> tuple[list[str], list[str]]:
        """Each term as often as it occurs: the words with the matches, and the phrases with the grams."""
        body = self.body(text)
        text = self.anonymous(body)
        tokens, kinds = self.tokens(text)
        words = list(compress(tokens, map(TERM.__and__, kinds)))
        words += [term for term, _ in self.matches(body)]
        others = [phrase for phrase, _, _ in self.phrases(text, tokens, kinds)]
        shown = self.gram_text(text, tokens, kinds)
        others += filter(self.is_gram_term, shown if self._is_readable else self.gram_terms(self.grams(shown)[1]))
        return words, others

    def terms(self, text: str) -> Counter[str]:
        """Every term of `text`, with its count."""
        return Counter(chain(*self.occurrences(text)))


def token_spans(text: str, tokens: Iterable[str]) -> Iterator[Span]:
    """Where each stands in the text that was cut into them."""
    end = 0
    for token in tokens:
        start = end if token.isspace() else text.index(token, end)  # a segmenter adds spaces, and drops some
        end = start + len(token.strip())
        yield start, end


def is_ideograph(points: np.ndarray) -> np.ndarray:
    return ((points >= 0x3400) & (points < 0xA000)) | ((points >= 0x20000) & (points < 0x40000))


def _literal_pattern(term: str) -> str:
    """Matches the term, with or without its spaces, but not inside a longer English word."""
    return word_pattern(unprefixed(term), " *", "[a-z]")


@lru_cache(maxsize=4)
def analyzer_for(settings: TextSettings) -> Analyzer:
    """One analyzer per process and settings: the segmenters cannot be pickled, so each worker builds its own."""
    return Analyzer(settings)
