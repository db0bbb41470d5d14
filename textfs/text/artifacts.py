"""Undo what other tools leave in a text. Each function only takes characters out."""

import re

from textfs.text.terms import IDEOGRAPH

# Unicode's default ignorable characters, and the skin tones of emoji.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\U0001f3fb-\U0001f3ff\U000e0000-\U000e0fff]"
)

_HAN = IDEOGRAPH.pattern
_SPACED_PAIR = re.compile(f"{_HAN} (?={_HAN})")
_CLOSE_PAIR = re.compile(f"{_HAN}(?={_HAN})")
_LONE_SPACE = re.compile(f"(?<={_HAN}) (?! )|(?<! ) (?={_HAN})")

_TAG = "[/_#][a-z]{1,6}[0-9]?(?![^ \t\r\n])"
_TAGGED_WORD = re.compile(_HAN + _TAG)
_TAGS = re.compile(_TAG)
_GAP = re.compile("(?<![a-z0-9]) +| +(?![a-z0-9 ])")
_FIRST_TAG_WITHIN = 300  # characters, so that an ordinary text is not searched to its end


def without_invisible(text: str) -> str:
    """
    >>> without_invisible("米\\u200b饭")
    '米饭'
    """
    return _INVISIBLE.sub("", text)


def without_letter_spacing(text: str) -> str:
    """Text recognition puts a space between nearly all ideographs. Text that is cut into words has far fewer.

    >>> without_letter_spacing("米 饭 夹 生"), without_letter_spacing("米饭 太 硬 了 啊")
    ('米饭夹生', '米饭 太 硬 了 啊')
    """
    if 4 * text.count(" ") > len(text) and len(_SPACED_PAIR.findall(text)) >= 3 + 4 * len(_CLOSE_PAIR.findall(text)):
        return _LONE_SPACE.sub("", text)
    return text


def without_tags(text: str, keeps_spaces: bool) -> str:
    """Without parts of speech, if most of its words have one.

    >>> without_tags("包裹/n 没/d 到/v", False), without_tags("每斤 五 元/kg", False)
    ('包裹没到', '每斤 五 元/kg')
    """
    if not _TAGGED_WORD.search(text, 0, _FIRST_TAG_WITHIN):
        return text
    bare, tags = _TAGS.subn("", text)
    if tags < max(2, 0.7 * len(text.split())):
        return text
    return bare if keeps_spaces else _GAP.sub("", bare)
