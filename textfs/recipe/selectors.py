"""From training settings to the selector that they describe."""

import inspect
from dataclasses import replace
from typing import Any

from textfs.errors import SettingsError
from textfs.learners.table import classifier_of
from textfs.selection import IGISCA, Ensemble, MarginWeighted, PaperIGISCA, Selector, make_selector
from textfs.selection.own import OwnSelector
from textfs.selection.sine_cosine.igisca import RIDGE_SEARCH
from textfs.selection.sine_cosine.search import SineCosineSearch
from textfs.settings import DEFAULT_TERMS, LARGEST_FITTED_SEARCH, TrainSettings


def bare_selector(settings: TrainSettings, jobs: int | None = 1) -> Selector:
    """Without an ensemble or sample weights around it. It raises for a name or parameter that does not exist."""
    given = settings.selector_params
    selector = make_selector(settings.selector, **given)
    own = selector.get_params(deep=False)
    if settings.terms is not None and "k" not in own:
        raise SettingsError(f"--selector {settings.selector} keeps every term: drop --terms, or choose another.")
    if settings.pool is not None and "pool" not in own:
        raise SettingsError(f"--selector {settings.selector} has no pre-selection: drop --pool, or choose another.")
    for flag, parameter in (("terms", "k"), ("pool", "pool")):
        if getattr(settings, flag) is not None and parameter in given:
            raise SettingsError(f"The parameter {parameter} is --{flag} under another name: give only --{flag}.")
    uncapped = settings.pool is not None and isinstance(selector, SineCosineSearch)
    size, fitness = settings.terms or (None if uncapped else DEFAULT_TERMS), classifier_of(settings).fitness
    if isinstance(selector, PaperIGISCA):  # the published searches know only NB and KNN
        fitness = "knn" if fitness == "knn" else "nb"
    elif (given.get("k", size) or 0) > LARGEST_FITTED_SEARCH:
        fitness = "ridge"
    implied: dict[str, Any] = {
        "k": size,
        "pool": settings.pool or own.get("pool"),
        "fitness": fitness,
        "random_state": settings.seed,
        "n_jobs": jobs or -1,
        **{name: getattr(settings, name) for name in ("max_time", "nb_alpha", "neighbors", "svm_c")},
        **(RIDGE_SEARCH if isinstance(selector, IGISCA) and given.get("fitness", fitness) == "ridge" else {}),
    }
    if isinstance(settings.selector, OwnSelector):  # it stays as the user made it, but for what they ask now
        asked = {"k": settings.terms, "pool": settings.pool, "max_time": settings.max_time}
        seed = inspect.signature(type(selector)).parameters.get("random_state")
        asked["random_state"] = settings.seed if seed and own.get("random_state") in (None, seed.default) else None
        implied = {name: value for name, value in asked.items() if value is not None}
    return selector.set_params(**{name: implied[name] for name in own.keys() & implied.keys() - set(given)})


def build_selector(settings: TrainSettings, jobs: int | None = 1) -> Selector:
    selector = bare_selector(settings, jobs)
    cap = selector.k
    if settings.sample_weights:
        selector = MarginWeighted(selector)
    if settings.ensemble is not None:
        selector = Ensemble(selector, k=cap, runs=settings.ensemble, random_state=settings.seed, voting=settings.voting)
    return selector


def method_name(settings: TrainSettings) -> str:
    """The selector with what is wrapped around it, such as "rfe +ensemble 10"."""
    parts = {
        settings.selector: True,
        "+weights": settings.sample_weights,
        f"+ensemble {settings.ensemble}": settings.ensemble,
        f"by {settings.voting}": settings.voting != TrainSettings.voting,
    }
    return " ".join(filter(parts.get, parts))


def plain(shared: TrainSettings, selector: str, terms: int | None) -> TrainSettings:
    """A selector as it comes: no parameters, pool, ensemble or sample weights."""
    usual = {name: getattr(TrainSettings(), name) for name in TrainSettings.OF_THE_SELECTOR}
    return replace(shared, selector=selector, terms=terms, **usual)
