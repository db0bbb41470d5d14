from textfs.model.parts import judge  # noqa: F401  SHIM
from textfs.model.parts import settle  # noqa: F401  SHIM
