"""The kinds of value that a parameter can have. A field of such a type is checked at the start of a fit."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from types import NoneType
from typing import Annotated, Any, TypeVar, dataclass_transform, get_args

import numpy as np

from textfs.errors import SettingsError
from textfs.option import require_choice, require_number, require_whole

_Estimator = TypeVar("_Estimator")


def _require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise SettingsError(f"{name} must be true or false, not {value!r}.")


def _require_jobs(name: str, value: object) -> None:
    if value != -1:
        require_whole(name, value)


def one_of(choices: Collection[str]) -> Callable[[str, object], None]:
    return partial(require_choice, choices=choices)


def between(low: float, high: float, *, closed: bool = True) -> Callable[[str, object], None]:
    return partial(require_number, low=low, high=high, closed=closed)


Count = Annotated[int, require_whole]
CountOrZero = Annotated[int, partial(require_whole, least=0)]
Several = Annotated[int, partial(require_whole, least=2)]
Jobs = Annotated[int, _require_jobs]
Flag = Annotated[bool, _require_flag]
Positive = Annotated[float, require_number]
Share = Annotated[float, between(0, 1)]
PositiveShare = Annotated[Share, require_number]
ProperShare = Annotated[float, between(0, 1, closed=False)]


@dataclass_transform(eq_default=False)
def parameterized(cls: type[_Estimator]) -> type[_Estimator]:
    """Make the fields of an estimator its parameters. It keeps scikit-learn's repr, and stays hashable."""
    return dataclass(cls, repr=False, eq=False)


def check_parameters(estimator: Any) -> None:
    """Run the checks in the type of each field. None is allowed only where the type says so."""
    for field in fields(estimator) if is_dataclass(estimator) else ():
        kind, value = field.type, getattr(estimator, field.name)
        if value is not None and NoneType in get_args(kind):
            kind = get_args(kind)[0]
        for check in filter(callable, getattr(kind, "__metadata__", ())):
            check(field.name, value)
            if value is None:
                raise SettingsError(f"{field.name} must be a number, not None.")


def generator(random_state: Any) -> np.random.Generator:
    """A generator from a seed, from None (a fresh seed) or from one of NumPy's own generators."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if not isinstance(random_state, np.random.Generator):
        require_whole("random_state", random_state, 0)
    return np.random.default_rng(random_state)
