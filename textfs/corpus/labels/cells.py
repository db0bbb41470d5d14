from textfs.corpus.document import is_set as is_set
from textfs.corpus.document import names_in as names_in
