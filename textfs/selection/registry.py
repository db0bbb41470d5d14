"""Selector names."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textfs.errors import SettingsError
from textfs.selection.base import Selector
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
from textfs.selection.rfe import RFE
from textfs.selection.row_sparse.rfs import RFS
from textfs.selection.row_sparse.sr_fs import SRFS, PaperSRFS
from textfs.selection.sine_cosine.igisca import IGISCA
from textfs.selection.sine_cosine.paper import IGSCA, PaperIGISCA
from textfs.settings import require_choice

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
    **{
        criterion: partial(GreedyInformation, criterion=criterion)
        for criterion in ("mrmr", "mifs", "jmi", "cmim", "cife", "icap", "disr", "cmi")
    },
}


def make_selector(name: str, /, **parameters: Any) -> Selector:
    """The selector with this name, and with `parameters` in place of its defaults.

    >>> make_selector("ig", k=50)
    InformationGain(k=50)
    """
    require_choice("selector", name, SELECTORS)
    selector = SELECTORS[name]()
    valid = selector.get_params(deep=False)
    for parameter in parameters:
        if parameter not in valid:
            remedy = f"choose from {', '.join(valid)}" if valid else "it has none"
            raise SettingsError(f"The selector {name} has no parameter {parameter!r}: {remedy}.")
    return selector.set_params(**parameters)
