"""The copy of the space in a run's folder. No path in it is followed."""

import tomllib
from pathlib import Path

from tuner.space.schema import SpaceFile


def space_as_read(run: Path) -> SpaceFile | None:
    """None if it is missing or damaged: the verdict stands without it."""
    try:
        return SpaceFile.model_validate(tomllib.loads((run / "space.toml").read_text("utf-8-sig")))
    except (OSError, ValueError, RecursionError):
        return None
