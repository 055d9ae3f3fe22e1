"""Tune one space, schedule many, and run a night."""
