from textfs.text.noise import stopped  # noqa: F401  SHIM
from textfs.text.noise import with_stopwords  # noqa: F401  SHIM
