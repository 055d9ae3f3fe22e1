"""The copy of the space in a run's folder. No path in it is followed."""

from pathlib import Path

from tuner import intake, limits
from tuner.errors import InputError
from tuner.space.schema import SpaceFile


def space_as_read(run: Path) -> SpaceFile | None:
    """None if it is missing or damaged: the verdict stands without it."""
    try:
        text = intake.text_of(intake.read(run / "space.toml", limits.TOML_BYTES))
        return SpaceFile.model_validate(intake.toml_of(text))
    except (InputError, ValueError):
        return None
