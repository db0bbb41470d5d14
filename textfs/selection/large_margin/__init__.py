"""Feature weights that widen the margin of a nearest-neighbour classifier: Lmba and SQP-FW."""
