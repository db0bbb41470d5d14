"""Evaluation, comparison and stability runs."""
