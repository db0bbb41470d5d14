from textfs.model.stream import arrivals  # noqa: F401  SHIM
from textfs.model.stream import classify_documents  # noqa: F401  SHIM
