"""Values and workloads in; plans, their safety and their work out. Nothing else runs an op."""
