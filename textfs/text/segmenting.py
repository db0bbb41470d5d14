"""Normalised text to tokens. jieba defines the tokens; rjieba, its Rust port, computes the same ones faster."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textfs.text.packing import TERM_END

UserWords = tuple[tuple[str, int | None], ...]
_Engine = Callable[[str], list[str]]

TEXT_END = "\0"  # which no normalised text holds
_TEXTS_AT_ONCE = 64
# All that jieba ever joins into a word.
WORD_CHARACTER = r"[\u4e00-\u9fd5a-z0-9+#&._%\-]"
_IDEOGRAPHS = re.compile(r"[\u4e00-\u9fd5]+")
# jieba's time is quadratic in the length of an unpunctuated run, so both engines break runs that no prose has.
_LONGEST_RUN = 1000
_RUN_REST = re.compile(f"{WORD_CHARACTER}{{{_LONGEST_RUN}}}")
# rjieba joins these ideographs into words, and jieba leaves each alone.
RARE_IDEOGRAPH = re.compile(r"[\u3400-\u4dbf\u9fd6-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# rjieba keeps runs such as www.example.org whole, and jieba cuts them into these pieces.
_JOINED_ASCII = re.compile(r"[a-z0-9]+[._-]")
_ASCII_PIECE = re.compile(r"[a-z0-9]+(?:\.[0-9]+)?%?|.")


class Segmenter(NamedTuple):
    """`cut` gives the engine's tokens. `pieces` says how one of them must be cut further, or None if it stands."""

    cut: _Engine
    pieces: Callable[[str], list[str] | None]

    def cut_all(self, texts: Sequence[str]) -> str:
        """All the tokens, with `TERM_END` after each. `TEXT_END` is the last token of each text."""
        return TERM_END.join([*map(TERM_END.join, map(self.cut, _with_ends(texts))), ""])


def _with_ends(texts: Sequence[str]) -> Iterator[str]:
    """Short ones are joined, to spare calls. A long one is not: where its runs break must depend on it alone."""
    for is_short, run in groupby(texts, lambda text: len(text) < _LONGEST_RUN):
        while some := list(islice(run, _TEXTS_AT_ONCE if is_short else 1)):
            yield TEXT_END.join([*some, ""])


def whole_words(name: str, user_words: UserWords, rules: int) -> set[str]:
    """Those kept from the engine: jieba cannot join symbols or spaces, and finds Latin entries inside longer words."""
    if rules < 2 or name == "whitespace":
        return set()
    literal = {word for word, frequency in user_words if frequency != 0 and not _IDEOGRAPHS.fullmatch(word)}
    return literal | (capitalised_words() - dict(user_words).keys())


def make_segmenter(name: str, user_words: UserWords, rules: int) -> Segmenter:
    uncut = whole_words(name, user_words, rules)
    cut = _keeping_whole(_ENGINES[name](tuple(entry for entry in user_words if entry[0] not in uncut)), uncut)
    # In jieba's format, a frequency of 0 says that the word must not come out whole.
    banned = {word for word, frequency in dict(user_words).items() if frequency == 0 and name != "whitespace"}
    whole = dict(user_words).keys() - banned

    def pieces(token: str) -> list[str] | None:
        is_joined = name == "fast" and token.isascii() and _JOINED_ASCII.match(token) and token not in whole
        if not is_joined and token not in banned:
            return None
        split = _ASCII_PIECE.findall(token) if is_joined else [token]
        split = [part for piece in split for part in (piece if piece in banned else [piece])]
        return split if len(split) > 1 else None

    return Segmenter(cut, pieces)


def _dictionary() -> bytes:
    package = find_spec("jieba")
    assert package is not None and package.origin is not None
    return Path(package.origin).with_name("dict.txt").read_bytes()


@cache
def _dictionary_counts() -> tuple[dict[str, int], int]:
    fields = _dictionary().decode().lower().split()
    counts = dict(zip(fields[::3], map(int, fields[1::3]), strict=True))
    return counts, sum(counts.values())


def dictionary_words() -> Collection[str]:
    return _dictionary_counts()[0].keys()


@cache
def ordinary_words() -> frozenset[str]:
    """The entries of jieba's dictionary that it does not tag as the name of a person."""
    fields = _dictionary().decode().lower().split()
    return frozenset(word for word, tag in zip(fields[::3], fields[2::3], strict=True) if not tag.startswith("nr"))


def general_frequencies(words: Iterable[str]) -> np.ndarray:
    """How common each is in general Chinese, by jieba's dictionary."""
    counts, total = _dictionary_counts()
    return np.array([counts.get(word, 0) + 3 for word in words]) / total


@cache
def capitalised_words() -> frozenset[str]:
    """The entries of jieba's dictionary that lower-casing would hide, such as A股."""
    content = _dictionary()
    starts = {content.rfind(b"\n", 0, capital.start()) + 1 for capital in re.finditer(rb"[A-Z]", content)}
    return frozenset(content[start : content.index(b" ", start)].decode().lower() for start in starts)


def _keeping_whole(cut: _Engine, words: set[str]) -> _Engine:
    """The longest of `words` wins, and none starts or ends inside a Latin word or a number."""

    def run_of(character: str) -> str:
        return "[a-z]" if "a" <= character <= "z" else "[0-9]" if "0" <= character <= "9" else r"[^\s\S]"

    if not words:
        return cut
    endings = defaultdict(list)
    for word in sorted(words, key=lambda word: (-len(word), word)):
        endings[word[0]].append(f"{re.escape(word[1:])}(?!{run_of(word[-1])})")
    # With a set of characters first, the search skips quickly through other text.
    branches = (f"(?<={re.escape(first)})(?:{'|'.join(rest)})" for first, rest in endings.items())
    start = f"[{re.escape(''.join(endings))}]" + "(?<![a-z]{2})(?<![0-9]{2})"
    pattern = re.compile(f"({start}(?:{'|'.join(branches)}))")

    def cut_around(text: str) -> list[str]:
        if len(pieces := pattern.split(text)) == 1:
            return cut(text)
        tokens: list[str] = []
        for place, piece in enumerate(pieces):
            tokens += [piece] if place % 2 else cut(piece)
        return tokens

    return cut_around


def is_dictionary_word(word: str) -> bool:
    """Whether jieba gives it whole without guessing, which it may do otherwise in another context."""
    import rjieba

    return rjieba.cut(word, False) == [word] and not _JOINED_ASCII.match(word)


def _break_long_runs(text: str) -> str:
    # Looking only at fixed offsets costs almost nothing, and still finds every run of twice the limit.
    breaks = [start for start in range(_LONGEST_RUN, len(text), _LONGEST_RUN) if _RUN_REST.match(text, start)]
    return " ".join(text[start:end] for start, end in zip([0, *breaks], [*breaks, len(text)], strict=True))


def _fast_engine(user_words: UserWords) -> _Engine:
    import rjieba

    cut = rjieba.cut  # the shared engine is already built, but must not learn one model's words
    if user_words:
        engine = rjieba.Jieba()
        for word, frequency in user_words:
            if frequency == 0:
                if not engine.has_word(word):
                    continue
                # With no other way past its first character, rjieba would find every cut equally impossible.
                if not engine.has_word(word[0]):
                    engine.add_word(word[0], 1, None)
            engine.add_word(word, frequency, None)
        cut = engine.cut

    def cut_as_jieba(text: str) -> list[str]:
        text = _break_long_runs(text) if len(text) > _LONGEST_RUN else text
        return cut(RARE_IDEOGRAPH.sub(r" \g<0> ", text) if RARE_IDEOGRAPH.search(text) else text)

    return cut_as_jieba


def _jieba_engine(user_words: UserWords) -> _Engine:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

        # Built directly: initialize() logs, and trusts any jieba.cache in the shared temporary folder.
        engine = jieba.Tokenizer()
        engine.FREQ, engine.total = engine.gen_pfdict(engine.get_dict_file())
        engine.initialized = True
    for word, frequency in user_words:
        if frequency == 0:  # add_word would ban it for every tokenizer in the process
            if engine.FREQ.get(word):
                engine.FREQ[word[0]] = engine.FREQ[word[0]] or 1  # as the fast engine must
                engine.FREQ[word] = 0
        else:
            engine.add_word(word, frequency)
    return lambda text: engine.lcut(_break_long_runs(text))


def _whitespace_engine(_: UserWords) -> _Engine:
    return lambda text: text.replace(TEXT_END, f" {TEXT_END} ").split()


_ENGINES = {"fast": _fast_engine, "jieba": _jieba_engine, "whitespace": _whitespace_engine}
