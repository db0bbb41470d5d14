# SHIM: import from textfs.experiments.audit, then delete this folder and its layer in pyproject.toml.
# The names are looked up late only because this layer lies below `experiments`.
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textfs.experiments.audit import Audit as Audit  # SHIM
    from textfs.experiments.audit import audit_corpus as audit_corpus  # SHIM


def __getattr__(name: str) -> Any:
    return getattr(import_module("textfs.experiments.audit"), name)
