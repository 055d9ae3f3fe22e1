"""The folders in which a library keeps the sources for each family of chips."""

ARCHITECTURES = {"a2": ("arch22", "arch32"), "950": ("arch35",), "310p": ("arch20", "arch22")}
