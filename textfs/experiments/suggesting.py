from textfs.experiments.suggestions import (
    Suggestions,  # noqa: F401  SHIM
    suggest_texts,  # noqa: F401  SHIM
)
