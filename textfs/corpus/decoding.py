from textfs.corpus.source import decode as decode
