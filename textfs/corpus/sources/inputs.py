# SHIM: tests/cli/test_unreadable.py should patch `walk` in textfs.corpus.reader
import sys

from textfs.corpus import reader
from textfs.corpus.reader import files_in as files_in
from textfs.corpus.reader import is_flagged as is_flagged
from textfs.corpus.reader import is_shard as is_shard
from textfs.corpus.reader import passed_over as passed_over
from textfs.corpus.reader import read_tolerantly as read_tolerantly

vars(reader)["read_alone"] = reader.read_file
sys.modules[__name__] = reader
