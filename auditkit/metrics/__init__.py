"""Pure mathematics: no model and no state."""
