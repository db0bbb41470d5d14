"""Where and how work runs: workers, the cache, files and display."""
