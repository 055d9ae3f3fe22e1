"""Propose a verdict's change, write it into the sources, and check that it is still there."""
