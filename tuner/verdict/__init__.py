"""The score and the guard, as pure functions."""
