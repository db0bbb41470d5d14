"""What is wrong with a corpus, and what to do about it."""

from textfs.auditing.advice import Advice, advise
from textfs.auditing.findings import Audit, Part
from textfs.auditing.run import audit_corpus

__all__ = ["Advice", "Audit", "Part", "advise", "audit_corpus"]
