from textfs.output.tables import text_output as text_output  # noqa: F401  SHIM
from textfs.output.tables import write_records as write_records  # noqa: F401  SHIM
from textfs.output.tables import write_rows as write_rows  # noqa: F401  SHIM
from textfs.report.paper import write_result as write_result  # noqa: F401  SHIM
