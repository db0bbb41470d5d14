"""Chinese text classification with a small, readable vocabulary.

>>> model = train(["球队 比赛", "股票 银行"], ["体育", "财经"], output="news.textfs")  # doctest: +SKIP
>>> load("news.textfs").predict(["昨晚的比赛"])  # doctest: +SKIP
['体育']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textfs.errors import TextfsError, TextfsWarning

if TYPE_CHECKING:
    from textfs.api import audit, classify, compare, diff, evaluate, export, serve, stability, suggest, train
    from textfs.estimator import TextClassifier
    from textfs.experiments.matrices import vectorize
    from textfs.model.model import Model
    from textfs.model.results import Prediction
    from textfs.model.storage import load

__version__ = "0.1.0"
__all__ = ["Model", "Prediction", "TextClassifier", "TextfsError", "TextfsWarning", "audit", "classify", "compare"]
__all__ += ["diff", "evaluate", "export", "load", "serve", "stability", "suggest", "train", "vectorize"]

# Imported on first use, so that classifying never pays for scikit-learn. The others are in `api`.
_HOMES = {
    "Model": "model.model",
    "Prediction": "model.results",
    "TextClassifier": "estimator",
    "load": "model.storage",
    "vectorize": "experiments.matrices",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'textfs' has no attribute {name!r}")
    return getattr(import_module(f"textfs.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
