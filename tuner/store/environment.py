"""The environment fingerprint of a run. `--resume` reuses times only while it is unchanged."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator

from tuner.values import Values


class Fact(StrEnum):
    """The keys of `grounds.json`. They are stored, so their spelling must not change."""

    BACKEND = "the back end"
    SOC = "the SoC"
    CONSTANTS = "the set of constants"
    PLATFORM = "the platform"
    PLACES = "a constant's name or twins"
    TUNER = "the version of tuner"
    CALIBRATION = "the calibration"
    REPLAY_TABLE = "the replay table"
    PROCESSOR = "the processor"
    SOURCE = "the source"
    FILE = "the file"
    PROGRAM = "the program"
    VERSION = "the version of"
    VARIABLE = "the variable"

    def of(self, name: object) -> str:
        return f"{self} {name}"


def _without_sizes(digests: Mapping[str, str]) -> dict[str, str]:
    """The first release put a text file's size before its digest."""
    return {name: re.sub(r"\A\d+:(?=[0-9a-f]{16}\Z)", "", text) for name, text in digests.items()}


@dataclass(frozen=True)
class Environment:
    facts: Annotated[Mapping[str, str], AfterValidator(_without_sizes)]  # a short text or a digest
    values: Values  # of the constants and their twins
    files: Annotated[Mapping[str, str], AfterValidator(_without_sizes)]  # the built tree's others
    outlines: Mapping[str, str] = field(default_factory=dict)  # of those that other spaces tune
