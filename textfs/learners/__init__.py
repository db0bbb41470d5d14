"""The classifiers: a file for each, and a row for each in `table`."""
