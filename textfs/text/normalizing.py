from textfs.text.normalization import EMPTY_FINGERPRINT  # noqa: F401  SHIM
from textfs.text.normalization import fingerprint  # noqa: F401  SHIM
from textfs.text.normalization import normalize  # noqa: F401  SHIM
from textfs.text.normalization import word_points  # noqa: F401  SHIM
