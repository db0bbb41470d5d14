from textfs.training.rule_weights import keyword_corpus  # noqa: F401  SHIM
