"""Time a Python function of the caller's, in this process."""
