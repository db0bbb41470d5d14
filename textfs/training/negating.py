"""Whether negation takes a word's sense away in this corpus. It does in reviews, and seldom in news."""

import numpy as np

from textfs.model.model import Model
from textfs.model.scorers import LinearScorer
from textfs.text.analyzer import negated_word
from textfs.text.counting import CountedCorpus
from textfs.text.targets import class_members

STRENGTH = 1.25
_MOST_CLASSES = 5  # opposites or grades; among more, no class is the opposite of another
_LEAST_WORDS = 5
_DOUBT = 10  # documents, by which the leaning of a rare word is shrunk
_MOST_SURVIVING, _STANDARD_ERRORS = 0.5, 1.5


def learn_negation(model: Model, documents: CountedCorpus, y: np.ndarray) -> float:
    """`STRENGTH` if clearly under half of a word's leaning towards a class survives when it is negated; else 0.

    That share is the slope of the negated words' leanings against the plain words'.
    """
    is_readable = model.text.features == "readable" and isinstance(model.scorer, LinearScorer)
    if not is_readable or y.ndim == 2 or len(model.labels) > _MOST_CLASSES:
        return 0.0
    columns = {term: column for column, term in enumerate(documents.terms)}
    held = (class_members(y, np.ones(len(y))) @ documents.counts.sign()).toarray().T
    negated = np.zeros_like(held)
    for term, column in columns.items():
        if (word := negated_word(term)) in columns:
            negated[columns[word]] += held[column]
    words = np.flatnonzero(negated.any(axis=1) & (held > negated).any(axis=1))
    usual, plain, negated = held.sum(axis=0) / held.sum(), np.maximum(held - negated, 0)[words], negated[words]
    times_plain, times = plain.sum(axis=1, keepdims=True), negated.sum(axis=1, keepdims=True)
    leaning = (plain - times_plain * usual) / (times_plain + _DOUBT)
    products, squares = ((np.sqrt(times) * leaning * each).sum(axis=1) for each in (negated / times - usual, leaning))
    if np.count_nonzero(squares) < _LEAST_WORDS:
        return 0.0
    surviving = products.sum() / squares.sum()
    error = np.linalg.norm(products - surviving * squares) / squares.sum()
    return STRENGTH * bool(surviving + _STANDARD_ERRORS * error < _MOST_SURVIVING)
