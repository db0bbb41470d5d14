"""The first release's path for `textfs.selection.stable.measures`."""

from textfs.selection.stable.measures import jaccard, kuncheva, nogueira, selection_frequency, spearman

__all__ = ["jaccard", "kuncheva", "nogueira", "selection_frequency", "spearman"]
