from textfs.experiments.evaluation import truncation_curve  # noqa: F401  SHIM
