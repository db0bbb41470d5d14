from textfs.corpus.table import Shown as Shown
from textfs.corpus.table import cell_text as cell_text
