"""Stable selection, after 李云's survey: ensembles, sample weights, and measures of agreement."""
