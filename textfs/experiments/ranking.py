from textfs.experiments.comparison import Ranking  # noqa: F401  SHIM
