"""Documents to a matrix."""
