"""Chinese text classification with a small, readable vocabulary.

>>> model = train(["球队 比赛", "股票 银行"], ["体育", "财经"], output="news.textfs")  # doctest: +SKIP
>>> load("news.textfs").predict(["昨晚的比赛"])  # doctest: +SKIP
['体育']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textfs.errors import TextfsError, TextfsWarning

if TYPE_CHECKING:
    from textfs.commands.audit import audit  # noqa: F401
    from textfs.commands.check import diff, evaluate  # noqa: F401
    from textfs.commands.experiment import compare, stability  # noqa: F401
    from textfs.commands.label import label, suggest  # noqa: F401
    from textfs.commands.train import train  # noqa: F401
    from textfs.commands.use import classify, export, serve  # noqa: F401
    from textfs.estimator import TextClassifier  # noqa: F401
    from textfs.experiments.corpora import vectorize  # noqa: F401
    from textfs.model.model import Model, load  # noqa: F401
    from textfs.model.prediction import Prediction  # noqa: F401

__version__ = "0.1.0"

# Imported on first use, so that classifying never pays for scikit-learn.
_HOMES = {
    **dict.fromkeys(["diff", "evaluate"], "commands.check"),
    **dict.fromkeys(["label", "suggest"], "commands.label"),
    "audit": "commands.audit",
    **dict.fromkeys(["compare", "stability"], "commands.experiment"),
    **dict.fromkeys(["classify", "export", "serve"], "commands.use"),
    "train": "commands.train",
    "Model": "model.model",
    "Prediction": "model.prediction",
    "TextClassifier": "estimator",
    "load": "model.model",
    "vectorize": "experiments.corpora",
}
__all__ = ["TextfsError", "TextfsWarning"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textfs' has no attribute {name!r}")
    return getattr(import_module(f"textfs.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
