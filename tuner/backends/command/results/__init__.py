"""Read what a run printed. Each reader gives rows, and all that follows is shared."""
