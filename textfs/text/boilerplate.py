from textfs.text.noise import leaning_terms  # noqa: F401  SHIM
from textfs.text.noise import with_boilerplate  # noqa: F401  SHIM
