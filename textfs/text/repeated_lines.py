from textfs.text.cleaning import line_shapes  # noqa: F401  SHIM
from textfs.text.noise import LineTally  # noqa: F401  SHIM
from textfs.text.noise import RepeatedLine  # noqa: F401  SHIM
from textfs.text.noise import drop_pattern  # noqa: F401  SHIM
