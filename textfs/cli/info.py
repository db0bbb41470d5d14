"""textfs info"""

from textfs.cli import options
from textfs.cli.terminal import say, say_json, say_table

_PARAMETERS = {"nb": "nb_alpha", "knn": "neighbors", "svm": "svm_c"}


def _plain(value: object) -> object:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def info(model_path: options.ModelPath, as_json: options.Json = False) -> None:
    """Describe a model: its settings, classes and best terms."""
    from textfs.model.storage import load

    model = load(model_path)
    facts = model.describe()
    facts["bytes"] = model_path.stat().st_size
    if as_json:
        say_json(facts)
        return
    shown = {name: value for name, value in facts.items() if name not in ("classes", "labels", "settings")}
    shown |= {name: value for name, value in facts["settings"].items() if name not in shown}
    unused = [name for classifier, name in _PARAMETERS.items() if classifier != facts["classifier"]]
    say_table(
        ["setting", "value"],
        ((name, _plain(value)) for name, value in shown.items() if value not in (None, {}) and name not in unused),
    )
    say()
    top = model.top_terms(8)
    say_table(
        ["class", "documents", "best terms"],
        ((label, f"{size:,}", " ".join(top[label])) for label, size in facts["classes"].items()),
    )
