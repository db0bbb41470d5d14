from textfs.corpus.memory import column_values as column_values
from textfs.corpus.memory import documents_from_texts as documents_from_texts
from textfs.corpus.memory import frame_rows as frame_rows
from textfs.corpus.memory import is_matrix as is_matrix
from textfs.corpus.memory import label_text as label_text
