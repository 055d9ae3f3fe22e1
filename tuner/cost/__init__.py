"""Turn work into time."""
