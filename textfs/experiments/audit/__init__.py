"""What is wrong with a corpus, and what to do about it."""

from textfs.experiments.audit.advice import Advice, advise
from textfs.experiments.audit.findings import Audit, Part
from textfs.experiments.audit.run import audit_corpus

__all__ = ["Advice", "Audit", "Part", "advise", "audit_corpus"]
