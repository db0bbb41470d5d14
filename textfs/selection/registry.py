"""Selector names, and users' own selectors under a name."""

import pickle
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import clone

from textfs.errors import SettingsError
from textfs.runtime.own_code import imported, packed
from textfs.selection.base import Selector
from textfs.selection.borrowed import Borrowed, parameters_of
from textfs.selection.filters import (
    AllTerms,
    BalancedInformationGain,
    ChiSquare,
    DocumentFrequency,
    InformationGain,
    MutualInformation,
)
from textfs.selection.fuzzy.fsa_dfi import FSADFI, PaperFSADFI
from textfs.selection.information import GreedyInformation
from textfs.selection.large_margin.lmba import Lmba
from textfs.selection.large_margin.sqp_fw import SQPFW
from textfs.selection.rfe import RFE
from textfs.selection.row_sparse.rfs import RFS
from textfs.selection.row_sparse.sr_fs import SRFS, PaperSRFS
from textfs.selection.sine_cosine.igisca import IGISCA
from textfs.selection.sine_cosine.paper import IGSCA, PaperIGISCA
from textfs.selection.stable.consensus import ConsensusGroups
from textfs.settings import DEFAULT_TERMS

SELECTORS: dict[str, Callable[[], Selector]] = {
    "none": AllTerms,
    "df": DocumentFrequency,
    "mi": MutualInformation,
    "chi2": ChiSquare,
    "ig": InformationGain,
    "ig-balanced": BalancedInformationGain,
    "igsca": IGSCA,
    "igisca": IGISCA,
    "igisca-paper": PaperIGISCA,
    "fsa-dfi": FSADFI,
    "fsa-dfi-paper": PaperFSADFI,
    "sr-fs": SRFS,
    "sr-fs-paper": PaperSRFS,
    "rfe": RFE,
    "rfs": RFS,
    "consensus-groups": ConsensusGroups,
    "lmba": Lmba,
    "sqp-fw": SQPFW,
    **{
        criterion: partial(GreedyInformation, criterion=criterion)
        for criterion in ("mrmr", "mifs", "jmi", "cmim", "cife", "icap", "disr", "cmi")
    },
}
_BUILT_IN = dict(SELECTORS)


class OwnSelector(str):
    """The name of a user's selector. It carries the selector, so it goes wherever a name does, workers included."""

    source: Any

    def __deepcopy__(self, _: Any) -> "OwnSelector":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (str(self), packed(self.source))


def _own(name: str, source: Any) -> OwnSelector:
    if isinstance(source, type):
        try:
            source = source()
        except TypeError as error:
            raise SettingsError(f"{name} needs arguments ({error}): give an instance of it, or defaults.") from error
    is_selector = hasattr(source, "fit") and hasattr(source, "get_support")
    if not is_selector and (hasattr(source, "fit") or not callable(source)):
        raise SettingsError(f"{name} is no selector: it needs fit and get_support, or to be a function of (X, y).")
    own = OwnSelector(name + " (own)" * (name in _BUILT_IN))
    own.source = source
    return own


def _unpacked(name: str, source: bytes) -> OwnSelector:
    return _own(name, pickle.loads(source))


def selector_name(selector: Any, name: str | None = None) -> str:
    """A built-in name as it is. Anything else becomes an `OwnSelector`: MODULE:NAME, a class, instance or function."""
    if isinstance(selector, OwnSelector):
        return _own(name, selector.source) if name else selector
    if not isinstance(selector, str):
        shown = getattr(selector, "__name__", None) or (
            repr(selector) if hasattr(selector, "get_params") else type(selector).__name__
        )
        shown = re.sub(r"<function (\S+) at \w+>", r"\1", " ".join(shown.split())).removesuffix("()")
        return _own(name or shown, selector)
    if ":" in selector and selector not in SELECTORS:
        return _own(name or selector, imported(selector))
    if selector not in SELECTORS:
        raise SettingsError(f"Unknown selector {selector!r}: choose from {', '.join(SELECTORS)}, or give MODULE:NAME.")
    is_ours = SELECTORS[selector] is _BUILT_IN.get(selector) and name in (None, selector)
    return selector if is_ours else _own(name or selector, SELECTORS[selector]())


def _fresh(name: str) -> Any:
    return clone(name.source, safe=False) if isinstance(name, OwnSelector) else SELECTORS[name]()


def parameter_names(name: Any) -> list[str]:
    selector = _fresh(selector_name(name))
    return list(parameters_of(selector) | ({} if isinstance(selector, Selector) else {"k": None}))


def make_selector(name: Any, /, **parameters: Any) -> Selector:
    """The selector with this name, and with `parameters` in place of its defaults. See `selector_name` for your own.

    >>> make_selector("ig", k=50)
    InformationGain(k=50)
    """
    selector, valid = _fresh(name := selector_name(name)), parameter_names(name)
    for parameter in parameters:
        if parameter not in valid:
            remedy = f"choose from {', '.join(valid)}" if valid else "it has none"
            raise SettingsError(f"The selector {name} has no parameter {parameter!r}: {remedy}.")
    if isinstance(selector, Selector):
        return selector.set_params(**parameters)
    k = parameters.pop("k", None if hasattr(selector, "fit") else DEFAULT_TERMS)
    return Borrowed(selector.set_params(**parameters) if parameters else selector, k)
