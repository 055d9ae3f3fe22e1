"""What a run found out about the tiling tests, so that its write-back need not run them again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files
from tuner.store import documents

_FILE = "tiling_tests.json"


@dataclass(frozen=True)
class Replacement:
    """Of whole lines, counted from 0. Each byte is a character."""

    start: int
    stop: int
    text: str


@dataclass(frozen=True)
class StoredTests:
    """Files go by their real paths. The verdict has the result."""

    digests: Mapping[str, str]  # of the operator's files and its tests', with the new constants
    replacements: Mapping[str, tuple[Replacement, ...]]
    covered: tuple[str, ...]


def write_tests(run: Path, tests: StoredTests) -> None:
    documents.write(run / _FILE, tests)


def forget_tests(run: Path) -> None:
    files.discard([run / _FILE])


def read_tests(run: Path) -> StoredTests | None:
    """Without it, the tests are only run again."""
    with suppress(InputError):
        return documents.read(run / _FILE, StoredTests)
    return None
