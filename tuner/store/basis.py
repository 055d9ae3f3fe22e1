"""What a space's last night rested on, so that the next can tell whether anything has changed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.store import documents
from tuner.store.tested import Replacement
from tuner.values import Value

_CHECKS = "together.json"


@dataclass(frozen=True)
class StoredEdit:
    file: Path
    top: Path
    repository: str | None
    is_source: bool
    before: str  # the bytes that it changes; in a basis, their digest
    replacements: tuple[Replacement, ...]


@dataclass(frozen=True)
class StoredOffer:
    """What accepting a run would write."""

    conditions: str  # a digest of the flags and the accepted records that decide it
    edits: tuple[StoredEdit, ...]
    moved: tuple[tuple[Site, Value], ...]
    withheld: str | None
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Reusable:
    """A run with a modelled verdict that another search would only repeat."""

    run: str
    conditions: str  # a digest of the settings, the calibrations and tuner's own code
    offer: StoredOffer | None = None


@dataclass(frozen=True)
class Basis:
    files: tuple[str, ...]  # those that its operators read
    digest: str  # of these, of the space and of the operators' folders
    reusable: Reusable | None = None


@dataclass(frozen=True)
class _Checks:
    """By a digest of the runs: why a run's patch does not hold with theirs, or None."""

    causes: Mapping[str, str | None]


def read_basis(results: Path, space: str) -> Basis | None:
    with suppress(InputError):  # a new run replaces it
        return documents.read(_file(results, space), Basis)
    return None


def write_basis(results: Path, space: str, basis: Basis) -> None:
    """A failure only costs the next night a run."""
    with suppress(InputError, ValueError):  # a file's name need not be UTF-8
        documents.write(_file(results, space), basis)


def read_checks(run: Path) -> dict[str, str | None]:
    with suppress(InputError):  # they are made again
        return dict(documents.read(run / _CHECKS, _Checks).causes)
    return {}


def write_checks(run: Path, causes: Mapping[str, str | None]) -> None:
    with suppress(InputError, ValueError):
        documents.write(run / _CHECKS, _Checks(causes))


def _file(results: Path, space: str) -> Path:
    return results / space / ".basis.json"
