from textfs.corpus.folders import is_litter as is_litter
from textfs.corpus.source import is_binary as is_binary
