from textfs.text.terms import Terms  # noqa: F401  SHIM
