# ruff: noqa: RUF100
from textfs.selection import SELECTORS as SELECTORS  # noqa: F401  SHIM
from textfs.selection import parameter_names as parameter_names  # noqa: F401  SHIM
from textfs.selection import selector_name as selector_name  # noqa: F401  SHIM
from textfs.selection.own import OwnSelector as OwnSelector  # noqa: F401  SHIM
