from textfs.training.checks import (
    is_saved_at,  # noqa: F401  SHIM
    warn_of_changes,  # noqa: F401  SHIM
)
