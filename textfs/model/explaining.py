"""Why a text got a label: how far each term pushed, and so each of the text's own words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from textfs.model.calibration import SCORE_DECIMALS
from textfs.model.judging import Judged
from textfs.model.negation import negated_parts
from textfs.model.results import Contribution, Neighbor, Word
from textfs.model.rules import ALWAYS, HINT
from textfs.model.scorers import LinearScorer, NeighborScorer
from textfs.text.analyzer import analyzer_for
from textfs.text.places import Places, places_in
from textfs.text.seeking import SOUGHT_PREFIX
from textfs.text.weighting import SparseRows

if TYPE_CHECKING:
    from textfs.model.model import Model

_EXPLAINING_TERMS = 8
_LONGEST_EXPLAINED = 200_000  # characters; their places take hundreds of times their memory


def _entries(row: int, plain: SparseRows, turned: SparseRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row's columns in order, with their values before and after negation."""
    places = plain.indptr[row] + np.argsort(plain.indices[plain.indptr[row] : plain.indptr[row + 1]])
    return plain.indices[places], plain.data[places], turned.data[places]


def _leads(weights: np.ndarray, label: int, rival: int | None) -> np.ndarray:
    return weights[:, label] - (0 if rival is None else weights[:, rival])


class Explainer:
    """For one batch."""

    def __init__(self, model: Model, judged: Judged, texts: Sequence[str]) -> None:
        self._model, self._judged, self._texts = model, judged, texts
        self._votes: dict[int, list[tuple[int, float]]] = defaultdict(list)
        if isinstance(model.scorer, NeighborScorer):
            receivers, voters, similarities = model.scorer.nearest(judged.rows)
            for place in np.argsort(-similarities, kind="stable"):
                self._votes[int(receivers[place])].append((int(voters[place]), min(1.0, float(similarities[place]))))

    def neighbors(self, row: int) -> tuple[Neighbor, ...]:
        if not isinstance(scorer := self._model.scorer, NeighborScorer):
            return ()
        labels, votes = [*self._model.labels, ""], self._votes[row][: scorer.neighbors]
        return tuple(Neighbor(scorer.ids[voter], labels[scorer.targets[voter]], near) for voter, near in votes)

    def evidence(
        self, row: int, labels: Sequence[int], rival: int | None = None
    ) -> tuple[tuple[tuple[Contribution, ...], ...], tuple[tuple[Word, ...], ...]]:
        """For each label the strongest terms, and all the words. A push is towards it, and away from any `rival`."""
        text, terms, words = self._texts[row][:_LONGEST_EXPLAINED] if self._texts else "", [], []
        places = places_in(text, analyzer_for(self._model.text))
        for label in labels:
            pushes, turns = self._pushes(row, label, rival)
            totals: dict[str, float] = defaultdict(float)
            for term, push in pushes.items():
                totals[term.removeprefix(SOUGHT_PREFIX)] += push + turns.get(term, 0)
            strongest = sorted(totals.items(), key=lambda each: -each[1])[:_EXPLAINING_TERMS]
            listed = strongest if isinstance(self._model.scorer, LinearScorer) else ()  # KNN lists its neighbours
            terms.append(tuple(Contribution(term, round(push, SCORE_DECIMALS)) for term, push in listed))
            credited = ((places.words[word], push) for word, push in self._credits(places, pushes, turns).items())
            found = (Word(text[slice(*span)], *span, round(push, SCORE_DECIMALS)) for span, push in credited)
            words.append(tuple(sorted(found, key=lambda word: (-word.contribution, word.start))))
        return tuple(terms), tuple(words)

    def _pushes(self, row: int, label: int, rival: int | None) -> tuple[dict[str, float], dict[str, float]]:
        """Each term's push, and what negation adds to it. Where an `always` rule gave the label, nothing else did."""
        model, judged = self._model, self._judged
        fired = judged.fired.where(slice(*np.searchsorted(judged.fired.rows, [row, row + 1])))
        rules = [model.user_rules[number] for number in np.sort(fired.numbers)]
        if always := [rule for rule in rules if (rule.rule, rule.label) == (ALWAYS, model.labels[label])]:
            return {SOUGHT_PREFIX + rule.term: 1 / len(always) for rule in always}, {}
        columns, plain, turned = _entries(row, judged.plain, judged.rows)
        if isinstance(scorer := model.scorer, LinearScorer):
            weights = _leads(scorer.weights[columns], label, rival)
        else:
            weights = scorer.mean_row([voter for voter, _ in self._votes[row] if scorer.targets[voter] == label])[
                columns
            ]
            columns, plain, turned, weights = (each[weights > 0] for each in (columns, plain, turned, weights))
        terms = [model.terms[column] for column in columns.tolist()]
        pushes = dict(zip(terms, (plain * weights).tolist(), strict=True))
        turns = dict(zip(terms, ((turned - plain) * weights).tolist(), strict=True))
        if model.borrowed and judged.borrowed:  # a word may be a term as well
            columns, plain, turned = _entries(row, *judged.borrowed)
            weights = _leads(model.borrowed.weights(columns), label, rival)
            for totals, values in ((pushes, plain), (turns, turned - plain)):
                for column, push in zip(columns.tolist(), (values * weights).tolist(), strict=True):
                    word = model.borrowed.words[column]
                    totals[word] = totals.get(word, 0) + push
        signs = {model.labels[label]: 1} | ({} if rival is None else {model.labels[rival]: -1})
        for term, name, kind, weight in rules:
            if kind == HINT and name in signs and weight:
                pushes[SOUGHT_PREFIX + term] = pushes.get(SOUGHT_PREFIX + term, 0) + signs[name] * weight
        return pushes, {term: turn for term, turn in turns.items() if turn}

    def _credits(self, places: Places, pushes: dict[str, float], turns: dict[str, float]) -> dict[int, float]:
        """A push is shared evenly by the term's occurrences, and then by their words. Negated words take the turns."""
        negated: dict[str, list[range]] = defaultdict(list)
        if turns:
            for term, occurrences in places.terms.items():
                for part in negated_parts(term):
                    negated[part] += [words[-1:] for words in occurrences]
        credits: dict[int, float] = defaultdict(float)
        for shared, where in ((pushes, places.terms), (turns, negated)):
            for term, push in shared.items():
                for words in where.get(term, ()):
                    for word in words:
                        credits[word] += push / len(where[term]) / len(words)
        return credits
