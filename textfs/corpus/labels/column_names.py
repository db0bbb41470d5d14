from textfs.corpus.table import LABEL_NAMES as LABEL_NAMES
from textfs.corpus.table import TEXT_NAMES as TEXT_NAMES
from textfs.corpus.table import plain_name as plain_name
