"""The readers, each of which makes a table of a file or a Python object."""
