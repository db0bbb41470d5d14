"""Run many trials in parallel, and keep each finished one on disk so that a run can resume.

A cell is one selection on one split, with every classifier that can share it.
"""

import hashlib
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.errors import TextfsWarning
from textfs.experiments.splitting import HeldOut
from textfs.recipe.selectors import build_selector, method_name
from textfs.runtime.cache import Cache
from textfs.runtime.progress import stage
from textfs.runtime.versions import versions
from textfs.runtime.workers import Workers
from textfs.selection import Selector
from textfs.selection.registry import OwnSelector
from textfs.settings import TrainSettings
from textfs.training.held_out import Outcome, Task, run_trials

Arrays = dict[str, np.ndarray]

_CODE = versions()  # on import, so that it is of the code that runs, though a notebook's user edits it later
_SHARED = ("selected", "convergence", "candidates", "term_scores", "warnings")


class Finished(NamedTuple):
    outcomes: list[Outcome]
    cells: int
    reused: int


def run_cells(data: HeldOut, wanted: Sequence[tuple[int, TrainSettings]], workers: Workers, **asked: Any) -> Finished:
    """An outcome, without class scores, for each (split number, settings) of `wanted`. `asked` goes to each `Task`.

    Cells of a user's own selector are never kept: no key could cover all the code and files that it may use.
    """
    groups: dict[tuple[int, str], list[TrainSettings]] = {}
    places = []
    for split, settings in wanted:
        variants = groups.setdefault(group := (split, _selection_signature(settings)), [])
        if settings not in variants:
            variants.append(settings)
        places.append((group, variants.index(settings)))

    store = Cache(workers.run.cache)
    common = (_CODE, _digest(data.counts.data, data.counts.indices, data.counts.indptr, data.y), data.counts.shape)
    barred = data.stopped or [np.empty(0, np.intp)] * len(data.splits)
    rows = [_digest(*split, columns) for split, columns in zip(data.splits, barred, strict=True)]
    keys = {group: store.key(common, asked, rows[group[0]], group[1], groups[group]) for group in groups}
    lasting = {key for group, key in keys.items() if not isinstance(groups[group][0].selector, OwnSelector)}
    results = {key: arrays for key in lasting if (arrays := store.get(key)) is not None}
    reused = sum(key in results for key in keys.values())
    tasks = {
        key: Task(data.splits[group[0]], groups[group], barred=barred[group[0]], **asked)
        for group, key in keys.items()
        if key not in results
    }
    with stage("Running cells", len(groups)) as progress:
        progress.advance(reused)
        for key, arrays in workers.as_completed(_run_cell, list(tasks.items()), data.counts, data.y):
            if key in lasting:
                store.put(key, arrays)
            results[key] = arrays
            progress.advance()
    store.trim()

    _warn_once_each(
        f"{method_name(groups[group][0])}: {text}" for group in groups for text in results[keys[group]]["warnings"]
    )
    return Finished([_outcome(results[keys[group]], variant) for group, variant in places], len(groups), reused)


def _run_cell(cell: tuple[str, Task], counts: sparse.csr_array, y: np.ndarray) -> tuple[str, Arrays]:
    key, task = cell
    outcomes = run_trials(task, counts, y)
    if failure := outcomes[0].failure:
        raise type(failure)(f"{method_name(task.variants[0])}: {failure}") from failure
    own = {name: np.array([getattr(each, name) for each in outcomes]) for name in ("predicted", "seconds")}
    return key, own | {name: np.array(getattr(outcomes[0], name)) for name in _SHARED}


def _outcome(arrays: Arrays, variant: int) -> Outcome:
    shared: dict[str, Any] = {name: arrays[name] for name in _SHARED}
    return Outcome(arrays["predicted"][variant], seconds=float(arrays["seconds"][variant]), **shared)


def _warn_once_each(messages: Iterable[str]) -> None:
    """Every fold tends to say the same thing with other numbers."""
    kinds: dict[str, list[str]] = {}
    for message in messages:
        kinds.setdefault(re.sub(r"\d[\d,.]*", "", message), []).append(message)
    for first, *others in kinds.values():
        warnings.warn(first + f" (Likewise in {len(others):,} more.)" * bool(others), TextfsWarning, stacklevel=3)


def _selection_signature(settings: TrainSettings) -> str:
    """Equal for settings that select alike: the classifier shows only where it is a search's fitness."""
    selector = build_selector(settings)
    parameters = {
        name: type(value).__name__ if isinstance(value, Selector) else value
        for name, value in sorted(selector.get_params().items())
    }
    return repr((settings.selector, type(selector).__name__, settings.min_df, parameters))


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
