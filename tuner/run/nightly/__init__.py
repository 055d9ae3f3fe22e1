"""The nightly job: every space in one budget, held against the nights before."""
