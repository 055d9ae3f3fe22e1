"""Keep an operator's tiling tests green: update the literals that only state the old plan."""
