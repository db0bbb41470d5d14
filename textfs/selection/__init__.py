"""Matrix to columns."""
