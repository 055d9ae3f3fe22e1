"""Read back what a run logged, also if it was cut short."""

import logging
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tuner import tables
from tuner.errors import InputError, explain
from tuner.records import Candidate, Evidence, Failure
from tuner.source import edit

_log = logging.getLogger(__name__)


class Logged(BaseModel):
    """A line of `samples.jsonl`."""

    candidate: dict[str, int]
    workload: int
    evidence: Evidence
    samples_us: tuple[float, ...] = ()
    failure: Failure | None = None


def read_samples(run: Path, workloads: int) -> list[Logged]:
    file, logged = run / "samples.jsonl", list[Logged]()
    *lines, rest = (edit.read(file) if file.exists() else b"").split(b"\n")
    if rest:
        _log.warning("%s:%d: the line was cut short, and is left out", file, len(lines) + 1)
    for number, line in enumerate(lines, start=1):
        try:
            logged.append(each := Logged.model_validate_json(line))
        except ValidationError as error:
            raise InputError(f"{file}:{number}: {explain(error)}") from None
        if (
            not 0 <= each.workload < workloads
            or each.candidate.keys() != logged[0].candidate.keys()
        ):
            raise InputError(f"{file}:{number}: its workload or its constants are not the run's")
        if not (each.samples_us or each.failure):
            raise InputError(f"{file}:{number}: it has neither samples nor a failure")
    if not logged:
        raise InputError(f"{run}: the run measured nothing")
    return logged


def read_scored(run: Path, keys: Sequence[str]) -> list[Candidate]:
    """The trials that did not fail. A run that was cut short lists none."""
    file = run / "trials.csv"
    if not file.exists():
        return []
    table = tables.parse_table(file, tables.decode(file, edit.read(file)), "trial", "trial")
    # By position, as a constant may be named like one of our own columns.
    if list(table.names[1 : len(keys) + 2]) != [*keys, "status"]:
        raise InputError(f"{file}: its columns are not those of the run")
    candidates = zip(*(table.parsed(1 + n, int) for n in range(len(keys))), strict=True)
    statuses = table.columns[len(keys) + 1]
    return [each for each, status in zip(candidates, statuses, strict=True) if status != "failed"]
