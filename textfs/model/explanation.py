"""Why a text got a label: how far each term pushed, and so each of the text's own words."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textfs.model.blocks import NeighborScorer
from textfs.model.parts import ModelParts
from textfs.model.prediction import SCORE_DECIMALS, Contribution, Neighbor, Prediction, Word
from textfs.model.rules import ALWAYS, HINT
from textfs.text.counter import TermCounts
from textfs.text.spans import Spans, spans_in
from textfs.text.terms import SOUGHT_PREFIX

_EXPLAINING_TERMS = 8
_LONGEST_EXPLAINED = 200_000  # characters; their spans take hundreds of times their memory


class Explainer:
    """For one batch."""

    def __init__(self, model: ModelParts, counted: TermCounts, texts: Sequence[str]) -> None:
        self._model, self._counted, self._texts = model, counted, texts
        self._knn = model.scorer if isinstance(model.scorer, NeighborScorer) else None
        self._votes: dict[int, dict[int, float]] = defaultdict(dict)
        if self._knn:
            (bag,) = model.bags
            rows, voters, similarities = self._knn.nearest(bag.vectors(counted, bag.index.find(counted.terms)))
            for place in np.argsort(-similarities, stable=True):
                self._votes[rows[place]][voters[place]] = min(1.0, float(similarities[place]))

    def explain(self, prediction: Prediction, row: int, labels: Sequence[int], rival: int | None) -> None:
        """For each label the strongest terms, and all the words. A push is towards it, and away from any `rival`."""
        text, counts, knn = self._texts[row][:_LONGEST_EXPLAINED], self._counted.of_text(row), self._knn
        spans, terms, words = spans_in(text, self._model.analyzer), [], []
        for label in labels:
            pushes = self._pushes(counts, row, label, rival)
            totals: Any = Counter()
            for term, push in pushes.items():
                totals[term.removeprefix(SOUGHT_PREFIX)] += push
            strongest = totals.most_common(0 if knn else _EXPLAINING_TERMS)  # KNN lists its neighbours
            terms.append(tuple(Contribution(term, round(push, SCORE_DECIMALS)) for term, push in strongest))
            found = [
                Word(text[slice(*spans.words[word])], *spans.words[word], round(push, SCORE_DECIMALS))
                for word, push in _credits(spans, pushes).items()
            ]
            words.append(tuple(sorted(found, key=lambda word: (-word.contribution, word.start))))
        if labels:
            prediction.terms, prediction.words = terms[0], words[0]
        if prediction.labels:
            prediction.label_terms, prediction.label_words = tuple(terms), tuple(words)
        if knn:
            names = [*self._model.labels, ""]
            votes = self._votes[row].items()
            nearest = tuple(Neighbor(knn.ids[voter], names[knn.targets[voter]], near) for voter, near in votes)
            prediction.neighbors = nearest[: knn.neighbors]

    def _pushes(self, counts: Mapping[str, int], row: int, label: int, rival: int | None) -> dict[str, float]:
        """Each term's push. Where an `always` rule gave the label, nothing else did."""
        model, knn = self._model, self._knn
        pushes: dict[str, float] = defaultdict(float)
        rules = [rule for rule in model.user_rules if SOUGHT_PREFIX + rule.term in counts]
        always = [rule.term for rule in rules if rule.rule == ALWAYS and rule.label == model.labels[label]]
        if always:
            return {SOUGHT_PREFIX + term: 1 / len(always) for term in always}
        signs = np.zeros(len(model.labels))
        signs[label] = 1
        if rival is not None:
            signs[rival] = -1
        for bag in model.bags:  # a borrowed word may be a term as well
            columns, values = bag.vector(list(Counter(counts).elements()))
            if knn:
                weights = knn.mean_row([voter for voter in self._votes[row] if knn.targets[voter] == label])[columns]
            else:
                weights = bag.weights[bag.rows[columns]] @ signs
            for column, push in sorted(zip(columns, values * weights, strict=True)):  # the better term wins a tie
                if push or not knn:
                    pushes[bag.terms[column]] += float(push)
        for term, name, kind, weight in rules:
            push = weight * float(signs[model.labels.index(name)])
            if kind == HINT and push:
                pushes[SOUGHT_PREFIX + term] += push
        return pushes


def _credits(spans: Spans, pushes: Mapping[str, float]) -> dict[int, float]:
    """A push is shared evenly by the term's occurrences, and then by their words."""
    credits: dict[int, float] = defaultdict(float)
    for term, push in pushes.items():
        for words in spans.terms.get(term, ()):
            for word in words:
                credits[word] += push / len(spans.terms[term]) / len(words)
    return credits
