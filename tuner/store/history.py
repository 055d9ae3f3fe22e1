"""A space's history: a line for each night. It stays when the runs are pruned."""

import codecs
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from pydantic import PositiveFloat, ValidationError

from tuner.errors import InputError, explain
from tuner.io import files, limits, textfile
from tuner.records import Evidence, Interval, L2State
from tuner.store.documents import adapter, as_json, fields_of
from tuner.values import Values
from tuner.verdict import Outcome

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """A lasting change in the time of the current constants, and the night on which it began."""

    night: str
    ratio: float  # time after / time before
    workloads: tuple[str, ...]  # those that it shows in, or none if it shows in their mean
    commit: str | None  # that night's, in the repository that changed if only one did
    changes: Mapping[str, tuple[str | None, str]]  # each repository's commit before, and then
    new_constants: bool  # whether the constants changed on that night too


@dataclass(frozen=True)
class Night:
    started: str
    verdict: Outcome | None  # None if it could not be tuned
    reason: str = ""
    error: str | None = None  # it may follow a verdict that could not be written back
    run: str | None = None  # the folder's name
    seconds: float = 0
    commit: str | None = None
    source_commits: Mapping[str, str] = field(default_factory=dict)
    fingerprint: str | None = None  # a digest of the space and the code around its constants
    evidence: Evidence | None = None
    backend: str | None = None
    socs: tuple[str, ...] = ()
    exact: bool = False  # whether its times are free of noise
    whole_space: bool = False
    current: Values = field(default_factory=dict)
    chosen: Values = field(default_factory=dict)
    finalists: tuple[Values, ...] = ()
    speedup: float = 1
    interval: Interval = (None, None)
    current_us: Mapping[str, PositiveFloat] = field(default_factory=dict)  # by workload
    chosen_us: Mapping[str, PositiveFloat] = field(default_factory=dict)  # if it improved
    step: Step | None = None  # one that was flagged on this night
    share_seconds: float | None = None  # what it was given of `--time`
    unchanged: bool = False  # whether the run is an earlier night's
    l2: L2State | None = None

    @property
    def setting(self) -> tuple[Evidence | None, str | None, tuple[str, ...]]:
        """Times compare only between nights that agree on this."""
        return self.evidence, self.backend, self.socs

    @property
    def mean_us(self) -> float | None:
        return geometric_mean(self.current_us.values()) if self.current_us else None


def history_file(results: Path, space: str) -> Path:
    return results / space / "history.jsonl"


def read_nights(results: Path, space: str) -> list[Night]:
    """A space's nights, the oldest first. A damaged line costs that night alone."""
    file, nights = history_file(results, space), []
    for number, line in enumerate(_lines(file), start=1):
        try:
            if line.strip():
                nights.append(adapter(Night).validate_python(fields_of(line)))
        except textfile.OtherFormat as error:
            raise InputError(f"{file}:{number}: {error}") from None
        except (textfile.Malformed, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            _log.warning("%s:%d: the night is left out: %s", file, number, cause)
    return nights


def add_night(results: Path, space: str, night: Night) -> None:
    """The caller holds the space's lock. A reader sees the file with the line or without."""
    file = history_file(results, space)
    line = json.dumps(as_json(night), ensure_ascii=False).encode(errors="replace")
    files.replace({file: b"\n".join([*_lines(file), line, b""])})


def _lines(file: Path) -> list[bytes]:
    """The lines as bytes, since one that was cut short may end inside a character."""
    data = textfile.read(file, limits.TABLE_BYTES) if file.exists() else b""
    with textfile.naming(file):
        textfile.check_count(max(map(data.count, b"\r\n")), limits.NIGHTS, "lines")
    return data.removeprefix(codecs.BOM_UTF8).splitlines()
