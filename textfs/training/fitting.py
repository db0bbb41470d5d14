"""A counted corpus to a model."""

import warnings
from dataclasses import asdict

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from textfs.errors import CorpusError, TextfsWarning, listing
from textfs.model.model import Model
from textfs.progress import stage
from textfs.selection.filters import presence_counts
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.normalizing import EMPTY_FINGERPRINT
from textfs.training.calibrating import calibrate
from textfs.training.classifiers import fit_scorer
from textfs.training.selecting import choose_terms
from textfs.training.vectors import require_terms

TINY_CLASS = 5


def require_learnable(corpus: CountedCorpus) -> None:
    labels = list(set(corpus.labels[corpus.fingerprints != EMPTY_FINGERPRINT]))
    if not labels:
        raise CorpusError("Every document is empty: check the files, or for a table --text-column.")
    if len(labels) == 1:
        raise CorpusError(f"All the documents are of one class, {labels[0]!r}: training needs at least two classes.")
    require_terms(corpus.counts)


def learnable(corpus: CountedCorpus, keep_duplicates: bool = False) -> CountedCorpus:
    """The documents to learn from, in an order that only their content decides; an error if nothing can be learned."""
    require_learnable(corpus)
    rows = corpus.learnable_rows(keep_duplicates)
    return corpus if np.array_equal(rows, np.arange(len(corpus))) else corpus.take(rows)


def fit_model(corpus: CountedCorpus, settings: TrainSettings, jobs: int | None = None) -> Model:
    """Select terms, fit the classifier and calibrate its scores."""
    documents = learnable(corpus, settings.keep_duplicates)
    labels, y, sizes = np.unique(documents.labels, return_inverse=True, return_counts=True)
    with threadpool_limits(1, user_api="blas"):
        space, candidates, selector = choose_terms(documents.counts, y, settings, jobs)
        X = space.vectors(documents.counts)
        with stage("Fitting the classifier"):
            scorer = fit_scorer(X, y, settings, documents.ids.tolist())
        calibration = calibrate(documents, y, settings, len(space.columns))
    _warn_of_shortages(corpus, dict(zip(labels, sizes, strict=True)), len(candidates.columns), settings)
    return Model(
        labels=labels.tolist(),
        terms=documents.terms[space.columns].tolist(),
        idf=space.idf,
        term_scores=selector.scores_[selector.selected_].astype(np.float32),
        document_frequency=space.frequency,
        term_classes=classes_spoken_for(X, y),
        scorer=scorer,
        calibration=calibration,
        text=corpus.settings,
        fingerprints=np.unique(corpus.fingerprints),
        training={
            "settings": asdict(settings),
            "class_sizes": sizes.tolist(),
            "left_out": len(corpus) - len(documents),
            "candidates": len(candidates.columns),
            "convergence": [round(float(fitness), 6) for fitness in getattr(selector, "convergence_", [])],
            "stopped_early": bool(getattr(selector, "stopped_early_", False)),
        },
    )


def classes_spoken_for(X: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """For each term, the class whose membership correlates best with its presence."""
    counts, sizes = presence_counts(X, y)
    excess = counts - sizes * counts.sum(axis=0) / len(y)
    return (excess / np.sqrt(sizes * (len(y) - sizes))).argmax(axis=0).astype(np.int32)


def _warn_of_shortages(corpus: CountedCorpus, sizes: dict[str, int], candidates: int, settings: TrainSettings) -> None:
    messages = []
    if lost := sorted(set(corpus.labels) - set(sizes)):
        messages.append(f"Classes with only empty documents are left out: {listing(lost)}.")
    if tiny := [label for label, size in sizes.items() if size < TINY_CLASS]:
        messages.append(f"Classes with under {TINY_CLASS} documents are hard to learn, so add some: {listing(tiny)}.")
    if settings.terms is not None and candidates < settings.terms:
        messages.append(f"There are only {candidates:,} candidate terms, fewer than the {settings.terms:,} asked for.")
    for message in messages:
        warnings.warn(message, TextfsWarning, stacklevel=3)
