"""Take out of a text what says nothing about its subject, and what points at a person."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from itertools import filterfalse

from textfs.corpus.formats.extraction import MARKUP, html_text
from textfs.settings import TextSettings

# A line pattern sees this much of each line, which keeps one such as .*x linear in the size of a document.
MATCHED_LINE_LENGTH = 1000
ANY_REST = "…"
FIELD = re.compile(r"[【\[〔][^】\]〕]{1,16}[】\]〕]|[^:：，。,.]{1,10}[:：]")
_STRIPPED_PATTERNS = {
    "urls": re.compile(r"(?ai)(?:(?:https?|ftp)://|www\.)[!#-;=?-~]+"),
    # A name ends at a space or a mark. Where the text runs on instead, a bound keeps it from being taken for the name.
    "mentions": re.compile(r"(?:回复|//)?(?<![A-Za-z\d._])[@＠](?:[\w·-]{1,20}(?![\w·-])[:：]?|[A-Za-z\d_-]+)"),
}

EMAIL = r"(?<![a-z0-9_.+%-])[a-z0-9_.+%-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_PATH = r"(?<![a-z0-9])(?:[a-z]:[\\/]|/(?:home|users|root|tmp|var|mnt|opt|data|etc|usr|srv)/)[!-~]{2,}"
_ACCOUNT = (
    "(?<![a-z0-9_-])(?=[a-z0-9_-]{5})"
    "(?![0-9]{1,7}(?![a-z0-9_-]))"  # segmented text may use short numbers for words
    "(?=(?:[a-z_-]*[0-9]){5}"  # 11010519491231002x
    "|(?=[a-z0-9_-]{10})(?:[a-z_-]*[0-9]){3}"  # lisi1988ab
    "|(?=[a-z0-9_-]{12})(?:[a-z_-]*[0-9])"  # zhangxiaoming7
    "|(?=[a-z0-9-]*_)(?:[a-z_-]*[0-9]))"  # wxid_k3
    "[a-z0-9_-]+"
)
IDENTIFIER = re.compile(f"{EMAIL}|{_PATH}|{_ACCOUNT}")
"""For normalised text. Its matches never become terms, so no model holds them. The export hands it on as it is."""

# Every identifier is inside a run of five ASCII characters or more with one of 0-9@/\, which is much quicker to find.
_SUSPECT = re.compile(r"[!-~](?<![!-~]{2})(?=[!-~]{4})(?:(?<=[0-9])|(?=[!-~]*?[0-9@/\\]))[!-~]*")
_EDGE_LINES = 25
_LONGEST_LINE = 120


def cleaned(text: str, settings: TextSettings) -> str:
    """What is taken out leaves a break, so that no phrase joins the words around it.

    >>> cleaned("<p>很<b>好</b> @小王: t.cn https://t.cn/a看</p>", TextSettings(strip=("html", "mentions", "urls")))
    '\\n很好   t.cn  看\\n'
    """
    text = without_matches(visible_text(text, settings), settings)
    return without_lines(text, settings.boilerplate) if settings.boilerplate else text


def without_matches(text: str, settings: TextSettings, keeps_places: bool = False) -> str:
    """Without what `--drop-lines` and the patterns of `--strip` match. If it `keeps_places`, that is blanked."""
    if settings.drop_lines is not None:
        is_dropped = partial(re.compile(settings.drop_lines).search, endpos=MATCHED_LINE_LENGTH)
        if keeps_places:
            text = re.sub(r"[^\r\n]+", lambda line: blanked(line) if is_dropped(line[0]) else line[0], text)
        else:
            text = "\n".join(filterfalse(is_dropped, re.split(r"\r\n?|\n", text)))
    for name, pattern in _STRIPPED_PATTERNS.items():
        if name in settings.strip:
            text = pattern.sub(blanked if keeps_places else " ", text)
    return text


def visible_text(text: str, settings: TextSettings) -> str:
    if "html" in settings.strip and MARKUP.search(text):
        return html_text(text, keeps_hidden="hidden_html" in settings.legacy)
    return text


def blanked(match: re.Match[str]) -> str:
    """For `sub`, where the rest must keep its places."""
    return " " * len(match[0])


def without_identifiers(body: str, spared: Collection[str] = ()) -> str:
    """Everything else keeps its place.

    >>> without_identifiers("iphone15的账号是ab123456,发到li@example.org")
    'iphone15的账号是        ,发到              '
    """

    def hidden(match: re.Match[str]) -> str:
        return match[0] if match[0] in spared else blanked(match)

    return _SUSPECT.sub(lambda run: IDENTIFIER.sub(hidden, run[0]), body)


def _edge_lines(lines: list[str]) -> list[int]:
    """The places of the lines near either end. A text of one line has none: that line is the document itself."""
    filled = [place for place, line in enumerate(lines) if line.strip()]
    return [] if len(filled) < 2 else filled[:_EDGE_LINES] + filled[_EDGE_LINES:][-_EDGE_LINES:]


def _shape(line: str) -> str:
    """A line without what varies: numbers, and the value after a field's name. A long or letterless one has none."""
    field = FIELD.match(line)
    shape = field[0] + ANY_REST if field else line
    if len(shape) > _LONGEST_LINE or not re.search(r"[^\W\d_]", shape):
        return ""
    return re.sub(r"\d+", "0", " ".join(shape.split()))


def line_shapes(text: str) -> list[str]:
    """Of the lines that could be a header or a footer."""
    lines = text.splitlines()
    return list({_shape(lines[place].strip()) for place in _edge_lines(lines)} - {""})


def is_field(shape: str) -> bool:
    return shape.endswith(ANY_REST) and bool(FIELD.fullmatch(shape[:-1]))


def field_names(shapes: Iterable[str]) -> set[str]:
    """Such as 作者, however it is bracketed and spaced."""
    names = (re.sub(r"\W", "", shape) for shape in filter(is_field, shapes))
    return {name for name in names if len(name) > 1 and name.isalpha()}


@lru_cache(maxsize=4)
def _recognisers(shapes: tuple[str, ...]) -> tuple[set[str], re.Pattern[str]]:
    names = "|".join(map(r"\s*".join, sorted(field_names(shapes)))) or "(?!)"
    return set(shapes), re.compile(rf"[【\[［〔（(]?\s*(?:{names})(?:\s*[】\]］〕:：]|\s)")


def without_lines(text: str, shapes: tuple[str, ...]) -> str:
    """Drop the lines of these shapes. A field that is long, or is most of the text, loses only its name."""
    known, named = _recognisers(shapes)
    lines = text.splitlines()
    values = {}
    for place in _edge_lines(lines):
        line = lines[place].strip()
        if named.match(line) or _shape(line) in known:
            field = named.match(line) or FIELD.match(line)
            values[place] = line[field.end() :] if field else ""
    others = sum(len(line.strip()) for place, line in enumerate(lines) if place not in values)
    longest = max(values.values(), key=len, default="")
    for place, value in values.items():
        lines[place] = value if len(value) > _LONGEST_LINE or (value is longest and len(value) > others) else ""
    return "\n".join(lines)
