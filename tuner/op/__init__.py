"""Load an op; give a candidate's plan, safety and work."""
