"""The file that `doctor --report` writes."""
