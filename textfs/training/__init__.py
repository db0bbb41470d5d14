"""The stages chained into a model."""
