"""Matrix to columns: scikit-learn selectors for dense or sparse input."""

from textfs.selection.base import Selection, Selector, WeightedSelector
from textfs.selection.borrowed import Borrowed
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
from textfs.selection.fuzzy.fsa_dfi import FSADFI, PaperFSADFI
from textfs.selection.fuzzy.least_learning import FuzzyLeastLearningMachine, LeastLearningMachine
from textfs.selection.fuzzy.least_squares_svm import LeastSquaresSVM
from textfs.selection.information import GreedyInformation
from textfs.selection.large_margin.lmba import Lmba
from textfs.selection.large_margin.sqp_fw import SQPFW
from textfs.selection.registry import SELECTORS, make_selector
from textfs.selection.rfe import RFE
from textfs.selection.row_sparse.lpp import LPP
from textfs.selection.row_sparse.rfs import RFS
from textfs.selection.row_sparse.sr_fs import SRFS, PaperSRFS
from textfs.selection.sine_cosine.igisca import IGISCA
from textfs.selection.sine_cosine.paper import IGSCA, PaperIGISCA
from textfs.selection.stable.consensus import ConsensusGroups
from textfs.selection.stable.ensemble import Ensemble
from textfs.selection.stable.margin_weights import MarginWeighted, margin_weights
from textfs.selection.stable.measures import jaccard, kuncheva, nogueira, spearman

__all__ = [
    "FSADFI",
    "IGISCA",
    "IGSCA",
    "LPP",
    "RFE",
    "RFS",
    "SELECTORS",
    "SQPFW",
    "SRFS",
    "AllTerms",
    "BalancedInformationGain",
    "Borrowed",
    "ChiSquare",
    "ConsensusGroups",
    "DocumentFrequency",
    "Ensemble",
    "FuzzyLeastLearningMachine",
    "GreedyInformation",
    "InformationGain",
    "LeastLearningMachine",
    "LeastSquaresSVM",
    "Lmba",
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
