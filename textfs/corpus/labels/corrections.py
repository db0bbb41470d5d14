"""A text that several sources hold: a later source corrects its label, but sources of mostly the same texts vote."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from textfs.corpus.labels.joining import Joined, settled

_LONGEST_CELL = 30_000  # Excel's limit is 32,767
_CUT = re.compile(r"\[cut: ([\da-f]{16})\]\s*\Z")
_NOT_WORD_OR_EMOJI = re.compile(r"[^\w\u2600-\u27bf\U0001f000-\U0001faff]+")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Claim(NamedTuple):
    """The labels that a source gives to a text, which is known by its `text_key`."""

    source: int
    text: str
    names: tuple[str, ...]


def text_key(text: str) -> str:
    """Equal for texts that differ only in spacing, punctuation, width or case, and for a text and its `text_cell`."""
    if cut := _CUT.search(text[-100:]):
        return cut[1]
    words = unicodedata.normalize("NFKC", _NOT_WORD_OR_EMOJI.sub("", text)).lower() or text.strip()
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]


def text_cell(text: str) -> str:
    """The text as any table can hold it. One that is too long ends in the key of the whole."""
    cell = _UNWRITABLE.sub("\n", text.replace("\r\n", "\n")).strip()
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]} [cut: {text_key(text)}]"


class Revision:
    """What becomes of the `claims`, each known by its place. The `reviewed` sources are files of `--errors`.

    The earliest document of a text stands for it, and takes new `names`. The later ones are `absorbed`.
    """

    def __init__(self, claims: Sequence[Claim], reviewed: Collection[int] = ()) -> None:
        self._claims, self._reviewed = claims, reviewed
        self.names: dict[int, tuple[str, ...]] = {}
        self.absorbed: set[int] = set()
        self.votes: dict[int, Joined] = {}
        self.corrected: set[int] = set()
        panels = _panels(claims, reviewed)
        copies = Counter(claim.text for claim in claims)
        texts: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for place, claim in enumerate(claims):
            if copies[claim.text] > 1:
                texts[claim.text][panels[claim.source]].append(place)
        for by_panel in texts.values():
            standing, *others = (self._vote(by_panel[panel]) for panel in sorted(by_panel))
            for later in others:
                standing += self._correct(standing, later)

    def _names_at(self, place: int) -> tuple[str, ...]:
        return self.names.get(place, self._claims[place].names)

    def _vote(self, places: list[int]) -> list[int]:
        """The places that are left. The ballot of the latest source comes first, and so breaks a tie."""
        cast = sorted({self._claims[place] for place in places}, reverse=True)
        if cast[0].source == cast[-1].source:
            return places
        first = places[0]
        self.votes[first] = settled([list(claim.names) for claim in cast if claim.names])
        self.names[first] = tuple(self.votes[first].labels)
        self.absorbed.update(places[1:])
        return [first]

    def _correct(self, earlier: list[int], later: list[int]) -> list[int]:
        """The `later` places that are left, as plain copies."""
        old, given = set(map(self._names_at, earlier)), Counter(map(self._names_at, later))
        is_reviewed = self._claims[later[0]].source in self._reviewed
        # A file of errors lists every copy of a text, and mending one of them is enough.
        mended = [names for names in given if is_reviewed and names not in old]
        verdict = max(mended or given, key=lambda names: (given[names], names not in old))
        if old not in ({verdict}, set(given)):
            self.names |= dict.fromkeys(earlier, verdict)
            self.corrected.add(earlier[0])
        elif not is_reviewed:
            return later
        self.absorbed.update(later)
        return []


def _panels(claims: Sequence[Claim], reviewed: Collection[int]) -> dict[int, int]:
    """For each source, the earliest of those that it votes with."""
    texts: dict[int, set[str]] = defaultdict(set)
    for claim in claims:
        texts[claim.source].add(claim.text)
    panels: dict[int, int] = {}
    for source, own in sorted(texts.items()):
        # Only the first source to hold its texts counts: two files of fixes to one corpus do not vote.
        first = next((each for each in panels if 2 * len(own & texts[each]) > len(own)), source)
        is_peer = 2 * len(own & texts[first]) > len(texts[first]) and source not in reviewed
        panels[source] = panels.get(first, source) if is_peer else source
    return panels
