"""The run folder: typed records, reading, migration and redaction. Nothing here loads a model."""
