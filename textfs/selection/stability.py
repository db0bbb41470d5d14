# ruff: noqa: RUF100
from textfs.selection.stable.measures import jaccard as jaccard  # noqa: F401  SHIM
from textfs.selection.stable.measures import kuncheva as kuncheva  # noqa: F401  SHIM
from textfs.selection.stable.measures import nogueira as nogueira  # noqa: F401  SHIM
from textfs.selection.stable.measures import selection_frequency as selection_frequency  # noqa: F401  SHIM
from textfs.selection.stable.measures import spearman as spearman  # noqa: F401  SHIM
