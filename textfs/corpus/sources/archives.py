from textfs.corpus.folders import unpacked as unpacked
