"""A function for each command.

A corpus is one or more paths, a data frame, or texts with labels. A model is a `Model` or the path of one. Options are
keywords with the names and defaults of the flags, and files are written before a function returns.
"""
