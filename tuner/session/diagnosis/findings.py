"""What `doctor` finds, and what it notes for a report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from tuner.records import Fields
from tuner.space.space import Space

Status = Literal["ok", "warning", "missing", "failed"]  # what failed is there, and does not work


class Finding(NamedTuple):
    check: str
    status: Status
    detail: str
    times_us: tuple[float, ...] = ()
    noise: float | None = None


class RawRun(NamedTuple):
    """One run on an NPU, with all that its tools wrote."""

    workload: Fields
    settings: Mapping[str, str | None]  # the space's commands, and its table `npu`
    failure: str | None
    samples_us: tuple[float, ...]
    host_plan: Fields | None
    device_plan: str | None
    log: str
    tables: Mapping[str, str]  # by file


@dataclass
class Notes:
    """What the checks came across, for a report."""

    files: list[Path] = field(default_factory=list)
    spaces: list[Space] = field(default_factory=list)
    nodes: set[str] = field(default_factory=set)
    runs: list[RawRun] = field(default_factory=list)
    private: set[str] = field(default_factory=set)  # checks whose details quote the user's plans
