from textfs.model.heads import Level  # noqa: F401  SHIM
from textfs.model.heads import levels_of  # noqa: F401  SHIM
