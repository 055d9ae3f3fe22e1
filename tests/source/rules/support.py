"""What the tests of rules in source share."""

from pathlib import Path

from tuner.piecewise import thresholds
from tuner.source import edit

TWO, THREE = "6 up to 250000, else 40", "2 up to 9, 6 up to 5000000000, else 32"


def lay_out(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def write(values):
    """Return the names of the files that change."""
    changed = edit.contents(edit.prepare(values))
    for file, data in changed.items():
        file.write_bytes(data)
    return {file.name for file in changed}


def sizes_around(rule):
    return [size + step for size in thresholds([rule]) for step in (0, 1)]
