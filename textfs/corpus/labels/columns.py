from textfs.corpus.columns import ColumnError as ColumnError
