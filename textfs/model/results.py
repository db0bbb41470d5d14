from textfs.model.prediction import Prediction  # noqa: F401  SHIM
from textfs.model.prediction import Word  # noqa: F401  SHIM
from textfs.model.prediction import best_words  # noqa: F401  SHIM
