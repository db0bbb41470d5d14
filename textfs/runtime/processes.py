from textfs.runtime.workers import job_count as job_count  # noqa: F401  SHIM
