"""Find given terms in a text wherever they stand, whatever the segmenter makes of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from textfs.text.normalizing import code_points

# A sought term is counted under this prefix. No other term has capitals and a space.
SOUGHT_PREFIX = "RULE: "

_RUNS = ("[a-zà-öø-ɏ]", "[0-9]")
_POINT_BITS = 21


def term_pattern(term: str) -> re.Pattern[str]:
    """A space stands for any spaces or none. A match neither starts nor ends inside a Latin word or a number.

    >>> term_pattern("app 闪退").findall("happ闪退, app闪退, app 闪退")
    ['app闪退', 'app 闪退']
    """
    first, *others = map(re.escape, term.split())
    before = "".join(f"(?<!{run}{first})" for run in _RUNS if re.match(run, term[0]))  # a literal start is sooner
    after = "".join(f"(?!{run})" for run in _RUNS if re.match(run, term[-1]))
    return re.compile(r"\s*".join([first + before, *others]) + after)


class Seeker:
    """It looks for the longest piece of each term, and tries the term's pattern only in the texts that hold that."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.terms = list(terms)
        self._patterns = [None if _is_plain(term) else term_pattern(term) for term in self.terms]
        self._is_doubtful = np.array([pattern is not None for pattern in self._patterns], bool)
        self._by_initial: dict[str, list[tuple[str, int]]] = defaultdict(list)
        # A trie. An edge is a node and a code point, and leads to the node of its own number.
        edges: dict[int, int] = {}
        ends = []
        for number, term in enumerate(self.terms):
            piece, node = max(term.split(), key=len), 0
            self._by_initial[piece[0]].append((piece, number))
            for character in piece:
                node = edges.setdefault(node << _POINT_BITS | ord(character), len(edges) + 1)
            ends.append(node)
        self._edges = np.array([*sorted(edges), 2**62])
        self._nodes = np.array([edges.get(edge, 0) for edge in self._edges.tolist()])
        self._ending = np.argsort(ends)
        self._bounds = np.searchsorted(np.sort(ends), np.arange(len(edges) + 2))
        self._after_root = np.zeros(max(map(ord, self._by_initial), default=0) + 2, np.int32)
        self._after_root[list(map(ord, self._by_initial))] = [edges[ord(each)] for each in self._by_initial]

    def _holds(self, body: str, number: int) -> bool:
        return (pattern := self._patterns[number]) is None or bool(pattern.search(body))

    def in_text(self, body: str) -> list[str]:
        pieces = (each for initial in self._by_initial.keys() & body for each in self._by_initial[initial])
        return [self.terms[number] for piece, number in pieces if piece in body and self._holds(body, number)]

    def in_texts(self, bodies: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The same for many: each pair of a text's number and a term's, once."""
        points, text_ends = code_points("\0".join([*bodies, ""])), np.cumsum([len(body) + 1 for body in bodies])
        nodes = self._after_root.take(points, mode="clip")
        nodes, found = nodes[places := np.flatnonzero(nodes)].astype(np.int64), [np.empty(0, np.int64)]
        while len(places):  # every start walks the trie at once
            ending, left = self._bounds[nodes], np.arange(len(nodes))
            while len(left := left[ending[left] < self._bounds[nodes[left] + 1]]):
                rows = np.searchsorted(text_ends, places[left], "right")
                found.append(rows * len(self.terms) + self._ending[ending[left]])
                ending += 1
            wanted = nodes << _POINT_BITS | points[places + 1]
            goes_on = self._edges[edges := np.searchsorted(self._edges, wanted)] == wanted
            nodes, places = self._nodes[edges[goes_on]], places[goes_on] + 1
        rows, numbers = np.divmod(np.unique(np.concatenate(found)), len(self.terms))
        holds = ~self._is_doubtful[numbers]
        texts = map(bodies.__getitem__, rows[doubtful := np.flatnonzero(~holds)].tolist())
        holds[doubtful] = list(map(self._holds, texts, numbers[doubtful].tolist()))
        return rows[holds], numbers[holds]


def _is_plain(term: str) -> bool:
    return " " not in term and not re.search("|".join(_RUNS), term[0] + term[-1])
