from textfs.model.rules import load_rules  # noqa: F401  SHIM
