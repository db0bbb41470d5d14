from textfs.corpus.label_names import label_name_lines as label_name_lines
