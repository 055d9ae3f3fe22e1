"""Back ends turn a candidate and a workload into times."""
