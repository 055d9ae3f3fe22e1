"""Timings from outside a run: import a profile's workloads, and calibrate the cost model."""
