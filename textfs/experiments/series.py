from textfs.experiments.cells import Series  # noqa: F401  SHIM
