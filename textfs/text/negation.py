"""A negated word is a term of its own, such as `不 满意`. It counts neither as itself nor as its characters."""

import numpy as np

from textfs.text.kinds import DEGREE, DENIES, HIDDEN, NEGATED, PAIRS, SKIPPED

DENIALS = frozenset(
    "不 没 沒 没有 沒有 不是 不太 不够 不算 不怎么 没什么 并不 并非 毫无 毫不 从不 绝不 很不".split()  # noqa: SIM905
)
"""These hide the word after them."""
NEGATORS = frozenset(
    "不 没 沒 无 無 未 别 別 非 莫 勿 没有 沒有 不是 不太 不够 不会 不能 不要 不算 不再 不用 不怎么 没什么 "  # noqa: SIM905
    "没法 无法 并不 并非 毫无 毫不 从不 从未 绝不 很不 not no never".split()
)
"""These make a phrase with the next word in a text of any length. After 无法 or 未, that word still names the topic."""
DEGREES = frozenset("很 太 是 够 算 怎么 那么 这么 特别 非常 十分".split())  # noqa: SIM905
MOST_DEGREES = 2
DENYING_INITIALS = "不没沒"
"""A word such as 不好 counts as itself, and of its characters only the first counts."""


def negate(kinds: list[int]) -> None:
    """Mark the tokens that follow a denial, in place."""
    for start, kind in enumerate(kinds):
        if kind & DENIES:
            place = start + 1
            while place < len(kinds) and kinds[place] & DEGREE and place - start <= MOST_DEGREES:
                kinds[place] = SKIPPED
                place += 1
            if place < len(kinds) and not kinds[place] & DENIES:
                kinds[place] = HIDDEN | NEGATED if kinds[place] & PAIRS else HIDDEN


def negate_all(kinds: np.ndarray) -> None:
    """The same for many texts, each of which ends in a token of no kind."""
    places = np.flatnonzero(kinds & DENIES) + 1
    for _ in range(MOST_DEGREES):
        is_degree = kinds[places] & DEGREE > 0
        kinds[places[is_degree]] = SKIPPED
        places += is_degree
    places = places[kinds[places] & DENIES == 0]
    kinds[places] = np.where(kinds[places] & PAIRS, HIDDEN | NEGATED, HIDDEN)
