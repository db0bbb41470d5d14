from textfs.text.batches import ReadSummary  # noqa: F401  SHIM
