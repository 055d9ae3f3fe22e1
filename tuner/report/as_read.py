"""The copy of the space in a run's folder. No path in it is followed."""

from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.space.schema import SpaceFile


def space_as_read(run: Path) -> SpaceFile | None:
    """None if the copy is missing or damaged: a report can do without it."""
    try:
        text = textfile.text_of(textfile.read(run / "space.toml", limits.TOML_BYTES))
        return SpaceFile.model_validate(textfile.toml_of(text))
    except (InputError, ValueError):
        return None
