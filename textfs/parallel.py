"""The first release's path for `Workers`, with which a corpus is counted for `evaluation_report`."""

from textfs.runtime.workers import Workers

__all__ = ["Workers"]
