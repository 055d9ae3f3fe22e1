"""Time a candidate on NPUs, and prove that it was the candidate that ran."""
