"""Read back what a run logged, also if it was cut short."""

import logging
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tuner.errors import InputError, explain
from tuner.records import Evidence, Failure, Stage
from tuner.source import edit

_log = logging.getLogger(__name__)


class Logged(BaseModel):
    """A line of `samples.jsonl`."""

    stage: Stage
    candidate: dict[str, int]
    workload: int
    device: str | None = None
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
