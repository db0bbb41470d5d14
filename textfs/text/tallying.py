from textfs.text.counter import TermCounts  # noqa: F401  SHIM
from textfs.text.counts import term_counts  # noqa: F401  SHIM
