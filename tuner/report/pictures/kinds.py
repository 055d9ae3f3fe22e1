"""Names that the command line needs before Matplotlib is loaded."""

KINDS = ("curve", "constants", "pair", "progress", "history", "headroom")
FORMATS = ("png", "svg")
