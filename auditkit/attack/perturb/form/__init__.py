"""Edits of form: the same words, written another way. An added full stop has an empty span."""
