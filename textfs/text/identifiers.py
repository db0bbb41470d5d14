from textfs.text.cleaning import EMAIL  # noqa: F401  SHIM
