from textfs.output.classification import PIPE as PIPE  # noqa: F401  SHIM
from textfs.output.classification import answer_all as answer_all  # noqa: F401  SHIM
from textfs.output.classification import checked as checked  # noqa: F401  SHIM
from textfs.output.classification import input_documents as input_documents  # noqa: F401  SHIM
from textfs.output.classification import with_format as with_format  # noqa: F401  SHIM
from textfs.runtime.files import named_paths as input_paths  # noqa: F401  SHIM
