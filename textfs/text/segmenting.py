from textfs.text.segmentation import general_frequencies  # noqa: F401  SHIM
from textfs.text.segmentation import ordinary_words  # noqa: F401  SHIM
