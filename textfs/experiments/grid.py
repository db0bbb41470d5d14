"""Selectors x sizes x classifiers as training settings, checked before any document is read."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from textfs.errors import SettingsError
from textfs.progress import Observer, observing
from textfs.recipe.selectors import build_selector, plain
from textfs.selection import SELECTORS, parameter_names, selector_name
from textfs.selection.own import OwnSelector
from textfs.settings import TrainSettings


def settings_grid(
    names: list[str], sizes: list[int | None], classifiers: str | Iterable[str], shared: TrainSettings
) -> list[TrainSettings]:
    """One setting for each combination, without repeats. `shared` supplies all else.

    Its `pool` goes to the selectors that pre-select. Its `selector_params` are named NAME, for every selector that has
    such a parameter, or SELECTOR.NAME.

    >>> shared = TrainSettings(selector_params={"keep": 0.5})
    >>> [(one.selector, one.terms, one.selector_params) for one in settings_grid(["ig", "rfe"], [50], "nb", shared)]
    [('ig', 50, {}), ('rfe', 50, {'keep': 0.5})]
    """
    kinds, sizes = listed("classifiers", classifiers), [shared.terms] if sizes == [None] else sizes
    accepted = {name: parameter_names(name) for name in names}
    if shared.pool is not None and not any("pool" in own for own in accepted.values()):
        raise SettingsError(f"None of {', '.join(names)} has a pre-selection: drop --pool, or add a selector that has.")
    parameters = _share_out(shared.selector_params, accepted)
    grid = []
    for name in names:
        if "k" not in accepted[name]:
            grid += [plain(replace(shared, classifier=classifier), name, None) for classifier in kinds]
            continue
        pool = shared.pool if "pool" in accepted[name] else None
        own = replace(shared, selector=name, pool=pool, selector_params=parameters[name])
        grid += [replace(own, terms=size, classifier=classifier) for size in sizes for classifier in kinds]
        _rehearse(grid[-1])
    for settings in grid:
        build_selector(settings)
    return grid


def selector_names(selectors: Any) -> list[str]:
    """From one selector, several, or a mapping from names of the user's choice. No two get the same name."""
    if isinstance(selectors, Mapping):
        selectors = [
            name if SELECTORS.get(name) is each else selector_name(each, name) for name, each in selectors.items()
        ]
    names: list[str] = []
    for name in map(selector_name, listed("selectors", selectors)):
        names.append(selector_name(name, f"{name} #{len(names) + 1}") if name in names else name)
    return names


def listed(option: str, values: Any) -> list[Any]:
    """One value or several, without repeats. They need not be hashable."""
    many = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not many:
        raise SettingsError(f"--{option} is empty: give one or more, with commas between them.")
    return [each for place, each in enumerate(many) if each not in many[:place]]


def _share_out(given: Mapping[str, Any], accepted: dict[str, list[str]]) -> dict[str, dict[str, Any]]:
    """Each selector's parameters. One that names its selector overrides one that does not."""
    parameters: dict[str, dict[str, Any]] = {name: {} for name in accepted}
    for path in sorted(given, key=lambda path: ("." in path, path)):
        owner, dot, parameter = path.rpartition(".")
        owners = [name for name in accepted if not dot or name in (owner, owner.replace("_", "-"))]
        if not owners:
            raise SettingsError(f"--param {path} is for a selector that is not listed: use {', '.join(accepted)}.")
        takers = [name for name in owners if parameter in accepted[name]]
        if not takers:
            valid = "; ".join(f"{name} has {', '.join(accepted[name]) or 'none'}" for name in owners)
            raise SettingsError(f"There is no parameter {parameter!r} to set: {valid}.")
        for name in takers:
            parameters[name][parameter] = given[path]
    return parameters


class _Impatient(Observer):
    stop_requested = True


def _rehearse(settings: TrainSettings) -> None:
    """Selectors check their values only when fitted, so fit one on a toy now, and not an hour into the run."""
    if isinstance(settings.selector, OwnSelector) or not (settings.selector_params or settings.sample_weights):
        return
    selector, toy = build_selector(replace(settings, ensemble=None)), sparse.random_array((20, 12), density=0.3, rng=0)
    with warnings.catch_warnings(action="ignore"), observing(_Impatient()):
        try:
            selector.fit(toy, np.arange(20) % 2)
        except SettingsError as error:
            raise SettingsError(f"{settings.selector}: {error}") from error
