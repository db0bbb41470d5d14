from textfs.runtime.cache import versions as versions  # noqa: F401  SHIM
