"""Workloads that nobody listed: valid inputs are found, resized into a pool, and chosen from."""
