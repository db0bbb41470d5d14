from textfs.text.terms import SOUGHT_PREFIX  # noqa: F401  SHIM
