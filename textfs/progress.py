"""Following the progress of long work."""

from textfs.runtime.progress import Observer, observing, stage

__all__ = ["Observer", "observing", "stage"]
