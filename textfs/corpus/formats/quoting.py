MAX_DOCUMENT_BYTES = None  # SHIM: tests/cli/test_unreadable.py should patch formats.delimited
