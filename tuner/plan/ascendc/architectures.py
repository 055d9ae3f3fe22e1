"""The folders in which a library keeps the sources for each family of chips."""

import re
from pathlib import Path

ARCHITECTURES = {"a2": ("arch22", "arch32"), "950": ("arch35",), "310p": ("arch20", "arch22")}


def is_for_family(file: Path, family: str) -> bool:
    """One in no architecture's folder is for all."""
    found = [part for part in file.parts if re.fullmatch(r"arch\d+", part)]
    return not found or found[-1] in ARCHITECTURES[family]
