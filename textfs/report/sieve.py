from textfs.output.answers import sieve_for as sieve_for  # noqa: F401  SHIM
