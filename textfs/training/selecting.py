"""From training settings to a selector, and from counts to the chosen terms."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.errors import SettingsError
from textfs.learners.table import classifier_of
from textfs.runtime.progress import stage
from textfs.selection import Ensemble, MarginWeighted, PaperIGISCA, Selector, make_selector
from textfs.selection.filters import presence_counts
from textfs.selection.registry import OwnSelector, selector_name
from textfs.selection.rfe import MixedPool
from textfs.selection.sine_cosine.search import SineCosineSearch
from textfs.settings import DEFAULT_TERMS, TrainSettings
from textfs.text.targets import as_classes, class_sizes
from textfs.training.vectors import VectorSpace, learn_space

PRESELECTION = selector_name(MixedPool, "pre-selection")


class Chosen(NamedTuple):
    """`space` holds the kept terms, best first. `candidates` holds the columns that `selector` was fitted on."""

    space: VectorSpace
    scores: np.ndarray
    candidates: VectorSpace
    selector: Selector


def build_selector(settings: TrainSettings, jobs: int | None = 1) -> Selector:
    """The unfitted selector that `settings` describe. It raises for a name or parameter that does not exist."""
    selector = make_selector(settings.selector, **settings.selector_params)
    own = selector.get_params(deep=False)
    if settings.terms is not None and "k" not in own:
        raise SettingsError(f"--selector {settings.selector} keeps every term: drop --terms, or choose another.")
    if settings.pool is not None and "pool" not in own:
        raise SettingsError(f"--selector {settings.selector} has no pre-selection: drop --pool, or choose another.")
    if settings.terms is not None and "k" in settings.selector_params:
        raise SettingsError("The parameter k is --terms under another name: give only --terms.")
    uncapped = settings.pool is not None and isinstance(selector, SineCosineSearch)
    # The published searches know only NB and KNN.
    fitness = classifier_of(settings).fitness
    fitness = "nb" if fitness == "svm" and isinstance(selector, PaperIGISCA) else fitness
    implied: dict[str, Any] = {
        "k": settings.terms or (None if uncapped else DEFAULT_TERMS),
        "pool": settings.pool or own.get("pool"),
        "fitness": fitness,
        "random_state": settings.seed,
        "n_jobs": jobs or -1,
        **{name: getattr(settings, name) for name in ("max_time", "nb_alpha", "neighbors", "svm_c")},
    }
    if isinstance(settings.selector, OwnSelector):  # it stays as the user made it, but for what they ask now
        asked = {"k": settings.terms, "pool": settings.pool, "max_time": settings.max_time}
        seed = inspect.signature(type(selector)).parameters.get("random_state")
        asked["random_state"] = settings.seed if seed and own.get("random_state") in (None, seed.default) else None
        implied = {name: value for name, value in asked.items() if value is not None}
    selector.set_params(**{name: implied[name] for name in own.keys() & implied.keys() - set(settings.selector_params)})
    cap = selector.k
    if settings.sample_weights:
        selector = MarginWeighted(selector)
    if settings.ensemble is not None:
        selector = Ensemble(selector, k=cap, runs=settings.ensemble, random_state=settings.seed, voting=settings.voting)
    elif settings.voting != TrainSettings.voting:
        raise SettingsError("--voting is for an ensemble: add --ensemble N.")
    return selector


def plain(shared: TrainSettings, selector: str, terms: int | None) -> TrainSettings:
    """A selector as it comes: no parameters, pool, ensemble or sample weights."""
    return replace(
        shared,
        selector=selector,
        terms=terms,
        pool=None,
        selector_params={},
        ensemble=None,
        sample_weights=False,
        voting=TrainSettings.voting,
    )


def choose_terms(
    counts: sparse.csr_array,
    y: np.ndarray,
    settings: TrainSettings,
    forced: Sequence[int] = (),
    jobs: int | None = 1,
    among: np.ndarray | None = None,
) -> Chosen:
    """Learn the candidates, their IDF and the selection from these documents alone.

    The columns `forced` are kept, and none is a candidate that is not `among` those given.
    """
    selector = build_selector(settings, jobs)
    rows, y = as_classes(y) if y.ndim == 2 else (None, y)
    # Classes are numbered as they first occur, so that their names cannot steer the selector's random draws.
    _, first_rows, y = np.unique(y, return_index=True, return_inverse=True)
    y = np.argsort(np.argsort(first_rows))[y]
    with stage("Selecting terms"):
        candidates = learn_space(counts, settings, forced)
        if among is not None:
            candidates = candidates.keep(np.flatnonzero(np.isin(candidates.columns, among)))
        selector.fit(candidates.vectors(counts if rows is None else counts[rows]), y)
    kept, is_forced = selector.selected_, np.isin(candidates.columns, forced)
    if len(added := np.setdiff1d(np.flatnonzero(is_forced), kept)):
        room = (selector.k or len(is_forced)) - is_forced.sum()
        kept = np.concatenate([kept[is_forced[kept] | (np.cumsum(~is_forced[kept]) <= room)], added])
    return Chosen(candidates.keep(kept), selector.scores_[kept], candidates, selector)


def classes_spoken_for(X: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """For each term, the class whose membership correlates best with its presence."""
    presence = sparse.csr_array((np.ones(X.nnz), X.indices, X.indptr), X.shape)
    counts = presence_counts(X, y)[0] if y.ndim == 1 else (presence.T @ y).T
    sizes = class_sizes(y)[:, None]
    excess = counts - sizes * presence.sum(axis=0) / len(y)
    return (excess / np.sqrt(np.maximum(sizes * (len(y) - sizes), 1))).argmax(axis=0).astype(np.int32)
