"""Recorded times as a back end."""
