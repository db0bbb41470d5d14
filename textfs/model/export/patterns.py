"""A `--drop-lines` pattern in JavaScript's dialect, where the same spelling can match other text."""

import re
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from textfs.errors import ModelError

_WORD = r"[\p{L}\p{N}_]"
_CATEGORIES = {"DIGIT": r"\p{Nd}", "SPACE": r"[\p{White_Space}\x1c-\x1f]", "WORD": _WORD}
_EDGE = f"(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD})"
# A line holds no line end, so there is one kind of start and one kind of end.
_PLACES = {"BEGINNING": "^", "END": "$", "BOUNDARY": f"(?:{_EDGE})", "NON_BOUNDARY": f"(?!{_EDGE})"}
_FLAG = "a flag such as (?i)"
_REFUSED = {
    "SUBPATTERN": _FLAG,
    "GROUPREF": "a backreference",
    "GROUPREF_EXISTS": "a conditional group",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
}


def javascript_pattern(pattern: str) -> str:
    r"""For the flag `u`.

    >>> print(javascript_pattern(r"^第\d+页|\."))
    (?:^第(?:\p{Nd}){1,}页|\u{2e})
    """
    parsed = _parser.parse(pattern)
    if parsed.state.flags & (re.IGNORECASE | re.ASCII):
        raise _refusal(_FLAG)
    return _sequence(parsed)


def _refusal(feature: str) -> ModelError:
    return ModelError(f"--drop-lines cannot be exported with {feature}: write the pattern without it, and train again.")


def _sequence(items: Iterable[tuple[Any, Any]]) -> str:
    return "".join(_item(kind.name, value) for kind, value in items)


def _character(point: int) -> str:
    return chr(point) if chr(point).isalnum() else rf"\u{{{point:x}}}"


def _item(kind: str, value: Any) -> str:
    match kind:
        case "LITERAL":
            return _character(value)
        case "NOT_LITERAL":
            return f"[^{_character(value)}]"
        case "ANY":
            return r"[\s\S]"
        case "RANGE":
            return f"[{_character(value[0])}-{_character(value[1])}]"
        case "CATEGORY":
            category = _CATEGORIES[value.name.rpartition("_")[2]]
            return rf"(?!{category})[\s\S]" if "NOT" in value.name else category
        case "IN":
            members = [_item(each.name, part) for each, part in value if each.name != "NEGATE"]
            if len(value) == 1:
                return members[0]
            # A lookahead is tried once, where plain alternatives that overlap would take exponential time.
            return rf"(?{'=' if len(members) == len(value) else '!'}{'|'.join(members)})[\s\S]"
        case "AT":
            return _PLACES[value.name.removeprefix("AT_").removesuffix("_STRING")]
        case "BRANCH":
            return f"(?:{'|'.join(map(_sequence, value[1]))})"
        case "SUBPATTERN" if not (value[1] | value[2]) & (re.IGNORECASE | re.ASCII):
            return _sequence(value[3])
        case "MAX_REPEAT" | "MIN_REPEAT":  # only whether a line matches counts, so a lazy repeat is like a greedy one
            return f"(?:{_sequence(value[2])}){{{value[0]},{'' if value[1] == _parser.MAXREPEAT else value[1]}}}"
        case "ASSERT" | "ASSERT_NOT":
            return f"(?{'<' * (value[0] < 0)}{'=' if kind == 'ASSERT' else '!'}{_sequence(value[1])})"
    raise _refusal(_REFUSED.get(kind, kind.lower()))
