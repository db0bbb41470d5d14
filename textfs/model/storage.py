from textfs.model.model import load  # noqa: F401  SHIM
