from textfs.model.blocks import BorrowedWords as Borrowed  # noqa: F401  SHIM
