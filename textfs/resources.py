"""The data folders that ship with textfs."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

STOPWORDS = _ROOT / "stopwords"
SAMPLE_CORPUS = _ROOT / "corpora" / "sample"
