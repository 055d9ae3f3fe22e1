"""Pictures of stored runs. Each kind computes its data as plain records, and then draws them."""

# Here, because the command line needs them before Matplotlib is loaded.
KINDS = ("curve", "constants", "pair", "progress", "history", "headroom")  # of any space
ALL_KINDS = (*KINDS, "tradeoff")  # of one with metrics
FORMATS = ("png", "svg")
