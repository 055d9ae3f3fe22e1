"""The command back end on Ascend NPUs, timed by a profiler or by the program."""
