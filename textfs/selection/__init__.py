"""Matrix to columns: scikit-learn selectors for dense or sparse input, and the table of their names.

A new selector is a file with a subclass of `Selector`, and a row in `SELECTORS`.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import clone

from textfs.errors import SettingsError
from textfs.runtime.own_code import imported
from textfs.selection.base import Selection as Selection
from textfs.selection.base import Selector
from textfs.selection.base import WeightedSelector as WeightedSelector
from textfs.selection.filters import (
    AllTerms,
    BalancedInformationGain,
    ChiSquare,
    DocumentFrequency,
    InformationGain,
    MutualInformation,
)
from textfs.selection.filters import chi_square as chi_square
from textfs.selection.filters import document_frequency as document_frequency
from textfs.selection.filters import information_gain as information_gain
from textfs.selection.filters import mutual_information as mutual_information
from textfs.selection.fuzzy.fsa_dfi import FSADFI, PaperFSADFI
from textfs.selection.fuzzy.least_learning import FuzzyLeastLearningMachine as FuzzyLeastLearningMachine
from textfs.selection.fuzzy.least_learning import LeastLearningMachine as LeastLearningMachine
from textfs.selection.fuzzy.least_squares_svm import LeastSquaresSVM as LeastSquaresSVM
from textfs.selection.information import CRITERIA, GreedyInformation
from textfs.selection.large_margin.lmba import Lmba
from textfs.selection.large_margin.sqp_fw import SQPFW
from textfs.selection.own import OwnSelector, SelectorAdapter, own_selector, parameters_of
from textfs.selection.rfe import RFE
from textfs.selection.row_sparse.lpp import LPP as LPP
from textfs.selection.row_sparse.rfs import RFS
from textfs.selection.row_sparse.sr_fs import SRFS, PaperSRFS
from textfs.selection.sine_cosine.igisca import IGISCA
from textfs.selection.sine_cosine.paper import IGSCA, PaperIGISCA
from textfs.selection.stable.consensus import ConsensusGroups
from textfs.selection.stable.ensemble import Ensemble as Ensemble
from textfs.selection.stable.margin_weights import MarginWeighted as MarginWeighted
from textfs.selection.stable.margin_weights import margin_weights as margin_weights
from textfs.selection.stable.measures import jaccard as jaccard
from textfs.selection.stable.measures import kuncheva as kuncheva
from textfs.selection.stable.measures import nogueira as nogueira
from textfs.selection.stable.measures import selection_frequency as selection_frequency
from textfs.selection.stable.measures import spearman as spearman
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
    **{criterion: partial(GreedyInformation, criterion) for criterion in CRITERIA},
}
FILTERS = [name for name, make in SELECTORS.items() if make().is_filter]
_BUILT_IN = dict(SELECTORS)  # a row that a program adds later is unknown to the workers


def selector_name(selector: Any, name: str | None = None) -> str:
    """A built-in name as it is. Anything else becomes an `OwnSelector`: MODULE:NAME, a class, instance or function."""
    if isinstance(selector, OwnSelector):
        source = selector.source
    elif not isinstance(selector, str):
        source, selector = selector, _shown(selector)
    elif selector in SELECTORS:
        if SELECTORS[selector] is _BUILT_IN.get(selector) and name in (None, selector):
            return selector
        source = SELECTORS[selector]()
    elif ":" in selector:
        source = imported(selector)
    else:
        raise SettingsError(f"Unknown selector {selector!r}: choose from {', '.join(SELECTORS)}, or give MODULE:NAME.")
    name = name or selector
    return own_selector(f"{name} (own)" if name in _BUILT_IN else name, source)


def _shown(source: Any) -> str:
    described = repr(source) if hasattr(source, "get_params") else type(source).__name__
    one_line = " ".join(getattr(source, "__name__", described).split())
    return re.sub(r"<function (\S+) at \w+>", r"\1", one_line).removesuffix("()")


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
    name = selector_name(name)
    selector, valid = _fresh(name), parameter_names(name)
    for parameter in parameters:
        if parameter not in valid:
            remedy = f"choose from {', '.join(valid)}" if valid else "it has none"
            raise SettingsError(f"The selector {name} has no parameter {parameter!r}: {remedy}.")
    if isinstance(selector, Selector):
        return selector.set_params(**parameters)
    k = parameters.pop("k", None if hasattr(selector, "fit") else DEFAULT_TERMS)
    return SelectorAdapter(selector.set_params(**parameters) if parameters else selector, k)
