"""Results as one self-contained HTML page. It needs the `report` extra."""
