"""Chinese text classification with a small, readable vocabulary.

>>> model = TextClassifier().fit(["球队 比赛", "股票 银行"], ["体育", "财经"])  # doctest: +SKIP
>>> model.save("news.textfs")  # doctest: +SKIP
>>> load("news.textfs").predict(["昨晚的比赛"])  # doctest: +SKIP
['体育']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textfs.errors import TextfsError, TextfsWarning

if TYPE_CHECKING:
    from textfs.experiments.evaluation import evaluate
    from textfs.experiments.matrices import vectorize
    from textfs.model.model import Model
    from textfs.model.results import Prediction
    from textfs.model.storage import load
    from textfs.training.estimator import TextClassifier

__version__ = "0.1.0"
__all__ = ["Model", "Prediction", "TextClassifier", "TextfsError", "TextfsWarning", "evaluate", "load", "vectorize"]

# Imported on first use, so that classifying never pays for scikit-learn.
_HOMES = {
    "Model": "model.model",
    "Prediction": "model.results",
    "TextClassifier": "training.estimator",
    "evaluate": "experiments.evaluation",
    "load": "model.storage",
    "vectorize": "experiments.matrices",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textfs' has no attribute {name!r}")
    return getattr(import_module(f"textfs.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
