"""Which edits are harmless: a file for each kind of edit, their sources and their checks."""
