from textfs.model.blocks import LinearScorer  # noqa: F401  SHIM
from textfs.model.blocks import NeighborScorer  # noqa: F401  SHIM
from textfs.model.blocks import Scorer  # noqa: F401  SHIM
