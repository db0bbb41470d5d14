"""Results as self-contained HTML pages, and as tables and figures for a paper. Charts need the `report` extra."""
