"""Turn profiler output into a list of operators, an op's workloads, or timings."""
