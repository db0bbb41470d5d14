"""The file formats, and the rows that every table is read into."""
