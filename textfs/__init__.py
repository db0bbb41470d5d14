"""Chinese text classification with a small, readable vocabulary."""

__version__ = "0.1.0"
