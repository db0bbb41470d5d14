"""Where and how work runs: workers, a cluster, the cache, progress, files and display."""
