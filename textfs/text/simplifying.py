"""Traditional script to simplified."""

import re
from collections.abc import Callable

from textfs.errors import import_extra

# OpenCC is given bounded pieces, cut where a sentence ends.
_PIECE = re.compile(r"(?s).{1,4096}[^\n。]{0,4096}")
_AROUND_ZHE = re.compile(r"\w{0,3}著\w{0,3}")


def simplifier(rules: int) -> Callable[[str], str]:
    """From `rules` 2, Hong Kong's and Taiwan's spellings are converted too."""
    converter = import_extra("opencc", "simplify", "Converting traditional script").OpenCC
    convert = converter("t2s" if rules < 2 else "hk2s").convert
    from_simplified, from_taiwan = (converter(name).convert for name in ("s2t", "tw2s")) if rules > 1 else (str, str)

    def simplified(text: str) -> str:
        text = "".join(map(convert, _PIECE.findall(text)))
        # Taiwan writes 著 for 着. Its table would spoil simplified words such as 显著, so it is shown traditional ones.
        return _AROUND_ZHE.sub(lambda near: from_taiwan(from_simplified(near[0])), text) if "著" in text else text

    return simplified
