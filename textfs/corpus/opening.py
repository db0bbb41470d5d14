from textfs.corpus import corpus_paths as corpus_paths
from textfs.corpus import open_any as open_any
from textfs.corpus import open_parts as open_parts
