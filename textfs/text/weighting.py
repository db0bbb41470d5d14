from textfs.text.tfidf import inverse_document_frequency  # noqa: F401  SHIM
from textfs.text.tfidf import tfidf  # noqa: F401  SHIM
from textfs.text.tfidf import unit_weights  # noqa: F401  SHIM
