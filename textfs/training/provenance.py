"""Whether some documents had a say in a list of terms. A score on those would flatter the list.

A list does not name the documents that chose it, but its document frequencies betray them.
"""

from collections.abc import Sequence

import numpy as np

from textfs.errors import CorpusError
from textfs.settings import TextSettings
from textfs.text.counts import CountedCorpus
from textfs.training.vector_space import document_frequencies

_FEWEST_TERMS = 8
_LARGEST_MISFIT, _MEAN_MISFIT = 4.0, 0.92  # a cap, so that a few edited rows decide nothing, and the mean under it
_MOST_DISPERSION, _STANDARD_ERRORS = 0.7, 3.0
_FEWEST_RARE, _MOST_SINGLE = 20, 0.05


def frequencies(corpus: CountedCorpus, terms: Sequence[str]) -> dict[str, int]:
    return dict(zip(terms, document_frequencies(corpus.over_terms(terms)).tolist(), strict=True))


def _dispersion(listed: np.ndarray, found: np.ndarray) -> float:
    """Pearson's, of two sets of frequencies. It is about 1 for separate documents, and 0 for the same ones."""
    if not found.any():
        return np.inf
    both, share = listed + found, found.sum() / (listed + found).sum()
    misfits = (found - share * both) ** 2 / (both * share * (1 - share))
    return float(np.minimum(misfits, _LARGEST_MISFIT).mean() / _MEAN_MISFIT)


def _closeness(text: TextSettings, found: dict[str, int]) -> float:
    """Under 1 if the documents with these frequencies chose the terms, and lower the fewer others are among them."""
    listed = {term: count for term, count in text.listed_frequencies if term in found}
    if len(listed) >= _FEWEST_TERMS:
        bar = min(_MOST_DISPERSION, np.exp(-_STANDARD_ERRORS * np.sqrt(2 / len(listed))))
        return _dispersion(np.array([*listed.values()]), np.array([found[term] for term in listed])) / bar
    # A plain list has only this sign: candidates occur in two documents at least, and in other documents many do not.
    counts = np.array([*found.values()])
    single, rare = np.count_nonzero(counts < 2), np.count_nonzero((counts == 2) | (counts == 3))
    return single / (_MOST_SINGLE * rare) if rare >= _FEWEST_RARE else np.inf


def chosen_terms(documents: CountedCorpus) -> set[str]:
    """The forced terms that these documents had a say in."""
    text = documents.settings
    if not text.forced_terms or _closeness(text, frequencies(documents, text.forced_terms)) >= 1:
        return set()
    return {term for term, _ in text.listed_frequencies} or set(text.forced_terms)


def require_unheard(test: CountedCorpus, training_fingerprints: np.ndarray, in_training: dict[str, int]) -> None:
    """Refuse test documents that bring the frequencies closer to the list's than the training documents alone do."""
    if not test.settings.forced_terms:
        return
    in_training = {term: in_training.get(term, 0) for term in test.settings.forced_terms}
    in_test = frequencies(test.take(test.unseen_rows(training_fingerprints)), test.settings.forced_terms)
    in_both = {term: count + in_test[term] for term, count in in_training.items()}
    closest = min(_closeness(test.settings, each) for each in (in_test, in_both))
    if closest < min(_closeness(test.settings, in_training), 1):
        raise CorpusError(
            "The documents to score on helped to choose the listed terms, so their score would be too high. "
            "Score on other documents; or export the terms from a model that was trained with the same --holdout and "
            "--seed; or train without a score."
        )
