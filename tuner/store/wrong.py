"""A space's `wrong.json`: the candidates that were seen to be wrong, and the code they ran."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tuner.source.outline import Outline
from tuner.store import documents
from tuner.values import Values

_MAX_VERSIONS = 10  # a change may be undone, or another branch checked out


@dataclass(frozen=True)
class Code:
    """What a candidate ran, but for its values."""

    commands: str  # a digest, with the tolerance
    root: str  # the tree, from the space's folder
    files: Mapping[str, Outline]  # by their paths from the root


@dataclass(frozen=True)
class WrongCandidate:
    values: Values
    kind: Literal["wrong", "crash", "test"]
    cause: str
    run: str
    workload: str | None = None  # a digest; none if it failed the test
    plans: Mapping[str, str] = field(default_factory=dict)  # digests of the faulty, by workload


@dataclass(frozen=True)
class Version:
    code: Code
    candidates: tuple[WrongCandidate, ...]


@dataclass(frozen=True)
class WrongRecord:
    versions: tuple[Version, ...]  # the latest is last


def wrong_file(results: Path, space: str) -> Path:
    return results / space / "wrong.json"


def read_wrong(file: Path) -> Sequence[Version]:
    return documents.read(file, WrongRecord).versions if file.exists() else ()


def update_wrong(
    file: Path, code: Code, added: Sequence[WrongCandidate], removed: Sequence[WrongCandidate]
) -> None:
    versions = read_wrong(file)
    known = [wrong for version in versions if version.code == code for wrong in version.candidates]
    latest = Version(code, tuple(wrong for wrong in (*known, *added) if wrong not in removed))
    kept = [v for v in (*(v for v in versions if v.code != code), latest) if v.candidates]
    documents.replace_in_run({file: documents.encode(WrongRecord(tuple(kept[-_MAX_VERSIONS:])))})
