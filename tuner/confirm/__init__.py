"""Decide on fresh measurements whether a finalist of the search is truly faster."""
