"""Fine-tunes a classifier on labelled texts, for `auditkit train` and as a named data set's default."""
