"""Take out of a text what says nothing about its subject."""

import re

from textfs.corpus.formats.extracting import MARKUP, html_text
from textfs.settings import TextSettings
from textfs.text.repeated_lines import without_lines

# A line pattern sees this much of each line, which keeps one such as .*x linear in the size of a document.
MATCHED_LINE_LENGTH = 1000

_LINE_END = re.compile(r"\r\n?|\n")
URL = re.compile(r"(?:(?:https?|ftp)://|www\.)[!#-;=?-~]+", re.IGNORECASE | re.ASCII)
# A name ends at a space or a mark. Where the text runs on instead, a bound keeps it from being taken for the name.
MENTION = re.compile(r"(?:回复|//)?(?<![A-Za-z\d._])[@＠](?:[\w·-]{1,20}(?![\w·-])[:：]?|[A-Za-z\d_-]+)")


def cleaned(text: str, settings: TextSettings) -> str:
    """What is taken out leaves a break, so that no phrase joins the words around it.

    >>> cleaned("<p>很<b>好</b> @小王: t.cn https://t.cn/a看</p>", TextSettings(strip=("html", "mentions", "urls")))
    '\\n很好   t.cn  看\\n'
    """
    if "html" in settings.strip and MARKUP.search(text):
        text = html_text(text, keeps_hidden=settings.rules < 3)
    if settings.drop_lines is not None:
        dropped = re.compile(settings.drop_lines)
        text = "\n".join(line for line in _LINE_END.split(text) if not dropped.search(line, 0, MATCHED_LINE_LENGTH))
    if "urls" in settings.strip:
        text = URL.sub(" ", text)
    if "mentions" in settings.strip:
        text = MENTION.sub(" ", text)
    return without_lines(text, settings.boilerplate) if settings.boilerplate else text


def blanked(match: re.Match[str]) -> str:
    """For `sub`, where the rest must keep its places."""
    return " " * len(match[0])
