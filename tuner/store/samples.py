"""Read back what a run logged, also if it was cut short."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tuner.errors import InputError, explain
from tuner.io import textfile
from tuner.records import Evidence, Failure, Stage

SAMPLES = "samples.jsonl"

_log = logging.getLogger(__name__)


class LogLine(BaseModel):
    """A line of `samples.jsonl`."""

    stage: Stage
    candidate: dict[str, int]
    workload: int
    device: str | None = None
    evidence: Evidence
    samples_us: tuple[float, ...] = ()
    check: str | None = None
    plan: str | None = None
    failure: Failure | None = None
    seconds: float = 0
    scale: float = 1
    control: bool = False
    part: tuple[int, int] = (1, 1)  # its number, and how many were taken together
    copied_from: str | None = None  # the run that took it


def read_samples(run: Path, workloads: int) -> list[LogLine]:
    if not (logged := samples_so_far(run, workloads)):
        raise InputError(f"{run}: the run measured nothing")
    return logged


def samples_so_far(run: Path, workloads: int, mend: bool = False) -> list[LogLine]:
    """With `mend`, the file is left so that a new line can follow. The caller holds the run."""
    file, logged = run / SAMPLES, list[LogLine]()
    try:
        for number, each in _lines(file, mend) if file.exists() else ():
            if cause := _flaw(each, logged[0] if logged else each, workloads):
                raise InputError(f"{file}:{number}: {cause}")
            logged.append(each)
    except OSError as error:
        if mend:
            raise
        raise InputError(f"{file}: {error.strerror}") from None
    return logged


def _lines(file: Path, mend: bool) -> Iterator[tuple[int, LogLine]]:
    with file.open("r+b" if mend else "rb") as stream:
        line = b"\n"
        for number, line in enumerate(stream, start=1):
            try:
                if text := textfile.text_of(line).strip():
                    yield number, LogLine.model_validate_json(text)
            except (textfile.Malformed, ValidationError) as error:
                end, invalid = stream.tell(), error if isinstance(error, ValidationError) else None
                # Only the last line can be torn, and then it is not even JSON.
                if stream.read(1) or (invalid and invalid.errors()[0]["type"] != "json_invalid"):
                    cause = explain(invalid) if invalid else error
                    raise InputError(f"{file}:{number}: {cause}") from None
                _log.warning("%s:%d: the line was cut short, and is left out", file, number)
                if mend:
                    os.ftruncate(stream.fileno(), end - len(line))
                return
        if mend and not line.endswith(b"\n"):
            stream.write(b"\n")


def _flaw(line: LogLine, first: LogLine, workloads: int) -> str | None:
    if not 0 <= line.workload < workloads or line.candidate.keys() != first.candidate.keys():
        return "its workload or its constants are not the run's"
    if not (line.samples_us or line.failure):
        return "it has neither samples nor a failure"
    if not all(0 < each < float("inf") for each in (*line.samples_us, line.scale)):
        return "a time of it is not positive"
    return None
