"""`evodropx-robust`: one order for all the corruptions that a model allows, changed only for a clear gain."""
