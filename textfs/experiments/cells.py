"""Run many trials in parallel, and keep each finished one on disk so that a run can resume.

A cell is one selection on one split, with every classifier that can share it.
"""

import hashlib
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

import textfs
from textfs.cache import Cache
from textfs.errors import TextfsError, TextfsWarning
from textfs.experiments.grid import method_name
from textfs.experiments.held_out import HeldOut
from textfs.parallel import Workers
from textfs.progress import stage
from textfs.selection import Selector
from textfs.settings import TrainSettings
from textfs.training.folds import Split
from textfs.training.selecting import build_selector
from textfs.training.trials import run_trials

Arrays = dict[str, np.ndarray]

_DECIDING_CODE = ("selection/*.py", "training/*.py", "model/scorers.py", "text/weighting.py", "settings.py")


def _code_digest() -> str:
    """Editing a selector or upgrading a library changes results without changing our version number."""
    package = Path(textfs.__file__).parent
    sources = [Path(__file__), *sorted(path for pattern in _DECIDING_CODE for path in package.glob(pattern))]
    libraries = [version(name) for name in ("numpy", "scipy", "scikit-learn")]
    return Cache.key(libraries, [hashlib.sha256(source.read_bytes()).hexdigest() for source in sources])


_CODE = _code_digest()  # on import, so that it is of the code that runs


@dataclass(frozen=True)
class Trial:
    """One setting's result on one split. `selected` (best first) and `candidates` are columns of the count matrix.

    `candidates` and their `scores` are empty unless they were asked for.
    """

    split: int
    predicted: np.ndarray
    seconds: float
    selected: np.ndarray
    convergence: np.ndarray
    candidates: np.ndarray
    scores: np.ndarray


class Finished(NamedTuple):
    trials: list[Trial]
    cells: int
    reused: int


@dataclass(frozen=True)
class _Cell:
    key: str
    split: Split
    variants: list[TrainSettings]
    with_scores: bool


def run_cells(
    data: HeldOut, wanted: Sequence[tuple[int, TrainSettings]], workers: Workers, *, with_scores: bool = False
) -> Finished:
    """A trial for each (split number, settings) of `wanted`, in order."""
    groups: dict[tuple[int, str], list[TrainSettings]] = {}
    places = []
    for split, settings in wanted:
        group = (split, _selection_signature(settings))
        variants = groups.setdefault(group, [])
        if settings not in variants:
            variants.append(settings)
        places.append((group, variants.index(settings)))

    store = Cache(workers.run.cache)
    content = _digest(data.counts.data, data.counts.indices, data.counts.indptr, data.y)
    common = (content, data.counts.shape, with_scores)
    rows = [_digest(*split) for split in data.splits]
    cells = [
        _Cell(store.key(common, rows[split], signature, variants), data.splits[split], variants, with_scores)
        for (split, signature), variants in groups.items()
    ]
    stored = {cell.key: store.get(store.key(cell.key, _CODE)) for cell in cells}
    results: dict[tuple[int, str], Arrays] = {}
    with stage("Running cells", len(cells)) as progress:
        # All are handed out at once, so that one slow cell keeps no worker waiting.
        arrivals = workers.map(
            _run_cell, cells, data.counts, data.y, store.enabled, known=lambda cell: stored[cell.key], ahead=len(cells)
        )
        for group, cell, arrays in zip(groups, cells, arrivals, strict=True):
            if workers.run.scheduler is not None and stored[cell.key] is None:
                _keep(store, cell, arrays)  # a cluster's disks are not ours
            results[group] = arrays
            progress.advance()
    store.trim()

    _warn_once_each(message for arrays in results.values() for message in arrays["warnings"].tolist())
    trials = [_trial(group[0], results[group], variant) for group, variant in places]
    return Finished(trials, len(cells), sum(stored[cell.key] is not None for cell in cells))


def _warn_once_each(messages: Iterable[str]) -> None:
    """Every fold tends to say the same thing with other numbers."""
    kinds: dict[str, list[str]] = {}
    for message in messages:
        kinds.setdefault(re.sub(r"\d[\d,.]*", "", message), []).append(message)
    for first, *others in kinds.values():
        warnings.warn(first + f" (Likewise in {len(others):,} more.)" * bool(others), TextfsWarning, stacklevel=3)


def _trial(split: int, arrays: Arrays, variant: int) -> Trial:
    shared = {name: arrays[name] for name in ("selected", "convergence", "candidates", "scores")}
    return Trial(split, arrays["predicted"][variant], float(arrays["seconds"][variant]), **shared)


def _run_cell(cell: _Cell, counts: sparse.csr_array, y: np.ndarray, keep: bool) -> Arrays:
    """The worker stores the result itself: results come back in order, and a run may die waiting for an earlier one."""
    (train, test), name = cell.split, method_name(cell.variants[0])
    with warnings.catch_warnings(record=True, action="always", category=TextfsWarning) as caught:
        try:
            chosen, outcomes = run_trials(counts[train], y[train], counts[test], cell.variants)
        except TextfsError as error:
            raise type(error)(f"{name}: {error}") from error
    messages = [str(warning.message) for warning in caught]
    if getattr(chosen.selector, "stopped_early_", False):
        messages.append("The search ran out of time, so its result depends on the machine.")
    scored = slice(None if cell.with_scores else 0)
    arrays = {
        "code": np.array(_CODE),
        "predicted": np.array([outcome.predicted for outcome in outcomes], dtype=np.int32),
        "seconds": np.array([outcome.seconds for outcome in outcomes]),
        "selected": chosen.space.columns.astype(np.int32),
        "convergence": np.array(getattr(chosen.selector, "convergence_", []), dtype=float),
        "candidates": chosen.candidates.columns[scored].astype(np.int32),
        "scores": chosen.selector.scores_[scored].copy(),
        "warnings": np.array([f"{name}: {message}" for message in messages], dtype=str),
    }
    _keep(Cache(keep), cell, arrays)
    return arrays


def _keep(store: Cache, cell: _Cell, arrays: Arrays) -> None:
    """Under the code that made it, which on a cluster may not be ours."""
    store.put(store.key(cell.key, arrays["code"].item()), arrays)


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
