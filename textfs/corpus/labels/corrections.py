from textfs.corpus.votes import text_cell as text_cell
