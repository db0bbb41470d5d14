"""Numbers, accounts, addresses and paths that point at a person. They never become terms, so no model holds them."""

import re
from collections.abc import Collection

from textfs.text.cleaning import blanked

_CODE = "[a-z0-9_-]"
_NEXT_DIGIT = "(?:[a-z_-]*[0-9])"
EMAIL = r"(?<![a-z0-9_.+%-])[a-z0-9_.+%-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
PATH = r"(?<![a-z0-9])(?:[a-z]:[\\/]|/(?:home|users|root|tmp|var|mnt|opt|data|etc|usr|srv)/)[!-~]{2,}"
_PERSONAL_CODES = (
    _NEXT_DIGIT + "{5}",  # 11010519491231002x
    f"(?={_CODE}{{10}}){_NEXT_DIGIT}{{3}}",  # lisi1988ab
    f"(?={_CODE}{{12}}){_NEXT_DIGIT}",  # zhangxiaoming7
    f"(?=[a-z0-9-]*_){_NEXT_DIGIT}",  # wxid_k3
)
# A plain number of up to seven digits is spared, because segmented text may use such numbers for words.
_ACCOUNT = f"(?<!{_CODE})(?={_CODE}{{5}})(?![0-9]{{1,7}}(?!{_CODE}))(?={'|'.join(_PERSONAL_CODES)}){_CODE}+"

IDENTIFIER = re.compile(f"{EMAIL}|{PATH}|{_ACCOUNT}")
"""For normalised text. The export hands it to JavaScript as it is."""

_ASCII_RUN = re.compile("[!-~][!-~]{4,}")  # much quicker to find, and every identifier is inside one


def without_identifiers(body: str, spared: Collection[str] = ()) -> str:
    """Everything else keeps its place.

    >>> without_identifiers("iphone15的账号是ab123456,发到li@example.org")
    'iphone15的账号是        ,发到              '
    """

    def hidden(match: re.Match[str]) -> str:
        return match[0] if match[0] in spared else blanked(match)

    return _ASCII_RUN.sub(lambda run: run[0] if run[0].isalpha() else IDENTIFIER.sub(hidden, run[0]), body)
