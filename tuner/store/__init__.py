"""Runs and accepted records on disk."""
