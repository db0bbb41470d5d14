"""Classifying inputs of any size, and writing answers and other tables to files, streams and folders of shards."""
