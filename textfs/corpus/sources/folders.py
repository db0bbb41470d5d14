from textfs.corpus.document import OnSkip as OnSkip
from textfs.corpus.folders import BROKEN_LINK as BROKEN_LINK
from textfs.corpus.folders import NO_ACCESS as NO_ACCESS
from textfs.corpus.folders import list_folder as list_folder
from textfs.corpus.folders import walk as walk

MAX_DOCUMENT_BYTES = None  # SHIM: tests/cli/test_unreadable.py should drop this module from its list
