from textfs.output.destinations import check_report as check_report  # noqa: F401  SHIM
