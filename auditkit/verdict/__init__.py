"""Verdicts and figures, from a run's records alone. `rule.py` decides, and `cases.py` says what it decides on."""
