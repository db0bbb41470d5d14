from textfs.model.heads import NO_TERMS  # noqa: F401  SHIM
from textfs.model.heads import decide  # noqa: F401  SHIM
