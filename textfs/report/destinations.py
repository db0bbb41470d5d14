from textfs.output.destinations import check_destinations as check_destinations  # noqa: F401  SHIM
from textfs.output.destinations import corpus_sources as corpus_sources  # noqa: F401  SHIM
from textfs.output.destinations import format_for as format_for  # noqa: F401  SHIM
from textfs.output.destinations import result_format as result_format  # noqa: F401  SHIM
from textfs.runtime.files import STANDARD_INPUT as STANDARD_INPUT  # noqa: F401  SHIM
from textfs.runtime.files import STANDARD_OUTPUT as STANDARD_OUTPUT  # noqa: F401  SHIM
