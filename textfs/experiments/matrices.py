from textfs.experiments.corpora import vectorize  # noqa: F401  SHIM
