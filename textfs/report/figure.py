from textfs.report.paper import check_figure as check_figure  # noqa: F401  SHIM
from textfs.report.paper import write_figure as write_figure  # noqa: F401  SHIM
