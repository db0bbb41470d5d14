from textfs.model.stream import Drift  # noqa: F401  SHIM
