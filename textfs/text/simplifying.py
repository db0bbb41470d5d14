"""Traditional script to simplified, a character for a character, so that every word keeps its place."""

import re
from collections.abc import Callable

from opencc import OpenCC

from textfs.settings import TextSettings

AMBIGUOUS = {
    "乾(?![隆坤])": "干",
    "瞭(?!望)": "了",
    "著(?<![显名原专编论土巨卓昭]著)(?![名作称述书者])": "着",
}
"""Simplified script has these characters too, in the words that the patterns leave alone."""

# OpenCC is given bounded pieces, cut where a sentence ends.
_PIECE = re.compile(r"(?s).{1,4096}[^\n。]{0,4096}")
_AROUND_ZHE = re.compile(r"\w{0,3}著\w{0,3}")


def simplifier(settings: TextSettings) -> Callable[[str], str]:
    if not settings.simplify:
        return str
    if settings.rules < 4:
        return _by_phrases(settings.rules)
    pairs = dict(zip(settings.character_pairs[::2], settings.character_pairs[1::2], strict=True))
    # On text that is simplified already, a search is many times quicker than `str.translate`.
    traditional = re.compile(f"[{re.escape(''.join(pairs))}]")
    ambiguous = [(pattern[0], re.compile(pattern), plain) for pattern, plain in AMBIGUOUS.items()]

    def simplified(text: str) -> str:
        text = traditional.sub(lambda match: pairs[match[0]], text)
        for character, pattern, plain in ambiguous:
            if character in text:
                text = pattern.sub(plain, text)
        return text

    return simplified


def _by_phrases(rules: int) -> Callable[[str], str]:
    """As the models before format 4 convert. From `rules` 2, that includes Hong Kong's and Taiwan's spellings."""
    convert = OpenCC("t2s" if rules < 2 else "hk2s").convert
    from_simplified, from_taiwan = (OpenCC(name).convert for name in ("s2t", "tw2s")) if rules > 1 else (str, str)

    def simplified(text: str) -> str:
        text = "".join(map(convert, _PIECE.findall(text)))
        # Taiwan writes 著 for 着. Its table would spoil simplified words such as 显著, so it is shown traditional ones.
        return _AROUND_ZHE.sub(lambda near: from_taiwan(from_simplified(near[0])), text) if "著" in text else text

    return simplified
