from textfs.runtime.files import expanded as expanded  # noqa: F401  SHIM
