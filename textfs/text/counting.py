from textfs.text.counts import CountedCorpus  # noqa: F401  SHIM
from textfs.text.counts import count_corpus  # noqa: F401  SHIM
from textfs.text.counts import count_documents  # noqa: F401  SHIM
