"""Verdicts as text, JSON and pictures."""
