"""The first release's path for `textfs.auditing`."""

from textfs.auditing import Advice, Audit, Part, advise, audit_corpus

__all__ = ["Advice", "Audit", "Part", "advise", "audit_corpus"]
