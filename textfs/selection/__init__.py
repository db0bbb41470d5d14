"""Matrix to columns: scikit-learn selectors for dense or sparse input."""

from textfs.selection.base import Selection, Selector, WeightedSelector
from textfs.selection.ensemble import Ensemble
from textfs.selection.filters import (
    AllTerms,
    BalancedInformationGain,
    ChiSquare,
    DocumentFrequency,
    InformationGain,
    MutualInformation,
    chi_square,
    document_frequency,
    information_gain,
    mutual_information,
)
from textfs.selection.fsa_dfi import FSADFI, PaperFSADFI
from textfs.selection.greedy_information import GreedyInformation
from textfs.selection.igisca import IGISCA
from textfs.selection.igisca_paper import IGSCA, PaperIGISCA
from textfs.selection.least_learning import FuzzyLeastLearningMachine, LeastLearningMachine
from textfs.selection.margin_weights import MarginWeighted, margin_weights
from textfs.selection.registry import SELECTORS, make_selector
from textfs.selection.rfe import RFE
from textfs.selection.rfs import RFS
from textfs.selection.sr_fs import SRFS, PaperSRFS
from textfs.selection.stability import jaccard, kuncheva, nogueira, spearman

__all__ = [
    "FSADFI",
    "IGISCA",
    "IGSCA",
    "RFE",
    "RFS",
    "SELECTORS",
    "SRFS",
    "AllTerms",
    "BalancedInformationGain",
    "ChiSquare",
    "DocumentFrequency",
    "Ensemble",
    "FuzzyLeastLearningMachine",
    "GreedyInformation",
    "InformationGain",
    "LeastLearningMachine",
    "MarginWeighted",
    "MutualInformation",
    "PaperFSADFI",
    "PaperIGISCA",
    "PaperSRFS",
    "Selection",
    "Selector",
    "WeightedSelector",
    "chi_square",
    "document_frequency",
    "information_gain",
    "jaccard",
    "kuncheva",
    "make_selector",
    "margin_weights",
    "mutual_information",
    "nogueira",
    "spearman",
]
