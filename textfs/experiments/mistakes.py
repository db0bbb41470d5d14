from textfs.experiments.audit import suspects  # noqa: F401  SHIM
from textfs.experiments.evaluation import mistakes  # noqa: F401  SHIM
