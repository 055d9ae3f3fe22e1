"""The pictures that a night drew of a run, for later nights that show the same run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from tuner.errors import InputError
from tuner.store import documents

_NAME = "pictures.json"


@dataclass(frozen=True)
class Figure:
    caption: str
    png: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/=]*$")]  # in base 64
    size: tuple[int, int]


@dataclass(frozen=True)
class _Pictures:
    key: str
    figures: Mapping[str, Figure | None]  # by kind; None if there is nothing to show


def read_pictures(run: Path, version: str) -> dict[str, Figure | None]:
    """Empty, unless that version of the code drew them for the verdict as it now stands."""
    with suppress(InputError, OSError):
        if (stored := documents.read(run / _NAME, _Pictures)).key == _key(run, version):
            return dict(stored.figures)
    return {}


def write_pictures(run: Path, version: str, figures: Mapping[str, Figure | None]) -> None:
    with suppress(InputError, OSError, ValueError):  # they can be drawn again
        documents.write(run / _NAME, _Pictures(_key(run, version), figures))


def _key(run: Path, version: str) -> str:
    return sha256(version.encode() + (run / "verdict.json").read_bytes()).hexdigest()
