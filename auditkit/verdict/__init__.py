"""From a run's records to its figures and verdicts. Nothing here loads a model."""
