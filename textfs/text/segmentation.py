"""Finding words in normalised text: all of them by a segmenter, or given ones by a matcher.

jieba defines the tokens; rjieba, its Rust port, computes the same ones faster.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from ahocorasick_rs import AhoCorasick

from textfs.text.terms import TERM_END, unprefixed

UserWords = tuple[tuple[str, int | None], ...]
Span = tuple[int, int]
_Engine = Callable[[str], list[str]]

TEXT_END = "\0"  # which no normalised text holds
# rjieba joins these ideographs into words, and jieba leaves each alone.
RARE_IDEOGRAPH = re.compile(r"[\u3400-\u4dbf\u9fd6-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")

_TEXTS_AT_ONCE = 64
# jieba's time is quadratic in the length of an unpunctuated run, so both engines break runs that no prose has.
_LONGEST_RUN = 1000
_RUN_REST = re.compile(rf"[\u4e00-\u9fd5a-z0-9+#&._%\-]{{{_LONGEST_RUN}}}")
# rjieba keeps runs such as www.example.org whole, and jieba cuts them into pieces.
_JOINED_ASCII = re.compile(r"[a-z0-9]+[._-]")
_ASCII_PIECE = re.compile(r"[a-z0-9]+(?:\.[0-9]+)?%?|.")
_INSIDE = re.compile("(?<=[a-z])[a-z]|(?<=[0-9])[0-9]")


class Segmenter:
    """`cut` gives the engine's tokens, and `pieces` says how one of them must be cut further.

    `whole_words` are kept from the engine: jieba cannot join symbols or spaces, and finds Latin entries inside longer
    words. The engine is taught the other user words. Those with a frequency of 0 are the `split_words`.
    """

    def __init__(self, name: str, user_words: UserWords = (), keeps_whole: bool = False) -> None:
        self._is_fast, self._frequencies = name == "fast", dict(user_words)
        self.split_words = {word for word, frequency in self._frequencies.items() if frequency == 0}
        self.whole_words: set[str] = set()
        if keeps_whole:
            odd = {word for word, frequency in user_words if frequency != 0 and re.search(r"[^\u4e00-\u9fd5]", word)}
            self.whole_words = odd | _capitalised_words().difference(self._frequencies)
        self.taught_words = tuple(entry for entry in user_words if entry[0] not in self.whole_words)
        self._engine, self._whole = _ENGINES[name](self.taught_words), AhoCorasick(self.whole_words)

    def cut(self, text: str) -> list[str]:
        """The longest of the whole words wins, and none starts or ends inside a Latin word or a number."""
        tokens, done = list[str](), 0
        found = self._whole.find_matches_as_indexes(text, overlapping=True)
        for _, start, end in sorted(found, key=lambda each: (each[1], -each[2])):
            if start >= done and not (_INSIDE.match(text, start) or _INSIDE.match(text, end)):
                tokens += *self._engine(text[done:start]), text[start:end]
                done = end
        return tokens + self._engine(text[done:])

    def pieces(self, token: str) -> list[str]:
        split = [token]
        if self._is_fast and token.isascii() and _JOINED_ASCII.match(token) and self._frequencies.get(token, 0) == 0:
            split = _ASCII_PIECE.findall(token)
        return [part for piece in split for part in (piece if piece in self.split_words else [piece])]

    def cut_all(self, texts: Iterable[str]) -> str:
        """All the tokens, with `TERM_END` after each. `TEXT_END` is the last token of each text."""
        return TERM_END.join([*map(TERM_END.join, map(self.cut, _with_ends(texts))), ""])


def _with_ends(texts: Iterable[str]) -> Iterator[str]:
    """Short ones are joined, to spare calls. A long one is not: where its runs break must depend on it alone."""
    for is_short, run in groupby(texts, lambda text: len(text) < _LONGEST_RUN):
        while some := list(islice(run, _TEXTS_AT_ONCE if is_short else 1)):
            yield TEXT_END.join(some) + TEXT_END


def _break_long_runs(text: str) -> str:
    if len(text) <= _LONGEST_RUN:
        return text
    # Looking only at fixed offsets costs almost nothing, and still finds every run of twice the limit.
    breaks = [start for start in range(_LONGEST_RUN, len(text), _LONGEST_RUN) if _RUN_REST.match(text, start)]
    return " ".join(text[start:end] for start, end in pairwise([0, *breaks, len(text)]))


def taught_rjieba(user_words: UserWords) -> tuple[Callable[[str, bool], list[str]], dict[str, int]]:
    """A function that cuts with these words, guessing unknown ones or not, and the frequencies that it gave them."""
    if not find_spec("rjieba"):  # it has no wheel for Windows on ARM
        slow = _taught_jieba(user_words)
        taught = [each for word, _ in user_words for each in (word, word[0])]
        return lambda text, guesses: slow.lcut(text, HMM=guesses), {word: slow.FREQ.get(word, 0) for word in taught}
    import rjieba

    engine = rjieba.Jieba() if user_words else rjieba  # the shared engine is built, but must not learn a model's words
    frequencies = {}
    for word, frequency in user_words:
        if frequency == 0:
            if not engine.has_word(word):
                continue
            # With no other way past its first character, rjieba would find every cut equally impossible.
            if not engine.has_word(word[0]):
                frequencies[word[0]] = engine.add_word(word[0], 1, None)
        frequencies[word] = engine.add_word(word, frequency, None)
    return engine.cut, frequencies


def _fast_engine(user_words: UserWords) -> _Engine:
    cut = taught_rjieba(user_words)[0]
    return lambda text: cut(RARE_IDEOGRAPH.sub(lambda rare: f" {rare[0]} ", _break_long_runs(text)), True)


@lru_cache(maxsize=2)
def _taught_jieba(user_words: UserWords) -> Any:
    with warnings.catch_warnings(action="ignore"):
        import jieba

        # Built directly: initialize() logs, and trusts any jieba.cache in the shared temporary folder.
        engine = jieba.Tokenizer()
        engine.FREQ, engine.total = engine.gen_pfdict(engine.get_dict_file())
        engine.initialized = True
    for word, frequency in user_words:
        if frequency != 0:
            engine.add_word(word, frequency)
        elif engine.FREQ.get(word):  # add_word would ban it for every tokenizer in the process
            engine.FREQ[word[0]] = engine.FREQ[word[0]] or 1  # as the fast engine must
            engine.FREQ[word] = 0
    return engine


def _jieba_engine(user_words: UserWords) -> _Engine:
    engine = _taught_jieba(user_words)
    return lambda text: engine.lcut(_break_long_runs(text))


_ENGINES: dict[str, Callable[[UserWords], _Engine]] = {
    "fast": _fast_engine,
    "jieba": _jieba_engine,
    "whitespace": lambda _: lambda text: text.replace(TEXT_END, f" {TEXT_END} ").split(),
    "none": lambda _: lambda text: [TEXT_END] * text.count(TEXT_END),
}


def _dictionary() -> bytes:
    """jieba's, with a word, its count and its tag on each line."""
    package: Any = find_spec("jieba")
    return Path(package.origin).with_name("dict.txt").read_bytes()


@cache
def _capitalised_words() -> set[str]:
    """The entries that lower-casing would hide, such as A股."""
    content = _dictionary()
    starts = {content.rfind(b"\n", 0, capital.start()) + 1 for capital in re.finditer(rb"[A-Z]", content)}
    return {content[start : content.index(b" ", start)].decode().lower() for start in starts}


@cache
def dictionary_counts() -> dict[str, int]:
    fields = _dictionary().decode().lower().split()
    return dict(zip(fields[::3], map(int, fields[1::3]), strict=True))


@cache
def ordinary_words() -> Collection[str]:
    """The entries of jieba's dictionary that it does not tag as the name of a person."""
    fields = _dictionary().decode().lower().split()
    return {word for word, tag in zip(fields[::3], fields[2::3], strict=True) if not tag.startswith("nr")}


def general_frequencies(words: Iterable[str]) -> np.ndarray:
    """How common each is in general Chinese, by jieba's dictionary."""
    counts = dictionary_counts()
    return np.array([counts.get(word, 0) + 3 for word in words]) / sum(counts.values())


def is_dictionary_word(word: str) -> bool:
    """Whether jieba gives it whole without guessing, which it may do otherwise in another context."""
    return taught_rjieba(())[0](word, False) == [word] and not _JOINED_ASCII.match(word)


def word_pattern(text: str, gap: str, *runs: str) -> str:
    """Matches the text with a `gap` for each space, but neither starts nor ends inside one of the `runs`."""
    before = "".join(f"(?<!{run})" for run in runs if re.match(run, text[0]))
    after = "".join(f"(?!{run})" for run in runs if re.match(run, text[-1]))
    return before + gap.join(map(re.escape, text.split())) + after


def rule_pattern(text: str) -> str:
    """A space stands for any spaces or none. A match neither starts nor ends inside a Latin word or a number.

    >>> re.findall(rule_pattern("app 闪退"), "happ闪退, app闪退, app 闪退")
    ['app闪退', 'app 闪退']
    """
    return word_pattern(text, r"\s*", "[a-zà-öø-ɏ]", "[0-9]")


class Matcher:
    """Finds terms by their patterns, whatever the segmenter makes of a text.

    It looks for the longest piece of every term at once, and tries a pattern only in the texts that hold its piece.
    """

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = defaultdict(list)
        for term, pattern in patterns.items():
            self._patterns[max(unprefixed(term).split(), key=len)].append((term, re.compile(pattern)))
        self._pieces = AhoCorasick(self._patterns)

    def matches(self, body: str) -> Iterator[tuple[str, Span]]:
        for piece in dict.fromkeys(self._pieces.find_matches_as_strings(body, overlapping=True)):
            for term, pattern in self._patterns[piece]:
                for match in pattern.finditer(body):
                    yield term, match.span()
