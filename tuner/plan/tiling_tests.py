"""What an operator's own tiling tests provide, and how a run of them ends."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from tuner.records import Fields


class FailedAssertion(NamedTuple):
    file: Path
    line: int
    macro: str  # such as EXPECT_EQ. Empty if the case crashed, threw or hung
    expressions: tuple[str, ...]  # its arguments, as the source spells them
    values: tuple[str, ...]  # theirs: a number in decimal, a string's content, a list as `{1, 2}`


class CaseResult(NamedTuple):
    name: str  # Suite.case
    file: Path
    line: int
    failures: tuple[FailedAssertion, ...]


class SuiteResult(NamedTuple):
    cases: tuple[CaseResult, ...]
    not_run: Mapping[Path, str]  # why, for each file that gave no cases


class TilingTests(Protocol):
    """They are built against the stand-in, with the operator's host code."""

    @property
    def files(self) -> Mapping[Path, bytes]:
        """The tests' sources. Empty if the operator has none."""

    def run(self, changed: Mapping[Path, bytes]) -> SuiteResult:
        """With other contents for some files, of the operator or of its tests."""

    def inputs(self) -> Sequence[Fields]:
        """As workloads, the calls of the tests for which the tiling gave a plan."""
