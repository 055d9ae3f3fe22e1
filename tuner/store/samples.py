"""A run's `samples.jsonl`: write it as the run goes, and read it back even if it was cut short."""

import itertools
import json
import logging
import os
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError

from tuner.errors import InputError, explain
from tuner.io import textfile
from tuner.records import (
    Calls,
    Candidate,
    Evidence,
    Failure,
    L2State,
    Measurement,
    PlanCheck,
    Stage,
    Workload,
)
from tuner.space.space import Space
from tuner.store.documents import writing
from tuner.values import Value, values_text

SAMPLES, UNLISTED = "samples.jsonl", "unlisted.jsonl"

_log = logging.getLogger(__name__)


class LogLine(BaseModel):
    """A line of `samples.jsonl`."""

    stage: Stage
    candidate: dict[str, Value]
    workload: int
    label: str | None = None  # of an unlisted workload, whose index says nothing
    device: str | None = None
    evidence: Evidence
    l2: L2State | None = None  # only on an NPU
    samples_us: tuple[float, ...] = ()
    check: str | None = None
    plan: str | None = None
    plan_check: PlanCheck | None = None
    tick_us: float = Field(default=0, ge=0, allow_inf_nan=False)
    metrics: dict[str, Annotated[float, Field(allow_inf_nan=False)]] = {}
    calls: Calls | None = None
    failure: Failure | None = None
    seconds: float = 0
    scale: float = 1
    control: bool = False
    build: int = Field(default=0, ge=0, lt=10**6)
    layout: int = 0
    code: str | None = None
    part: tuple[int, int] = (1, 1)  # its number, and how many were taken together
    same_run: bool = False  # as the line before, where one run timed all workloads
    copied_from: str | None = None  # the run that took it
    suspects: tuple[dict[str, Value], ...] = ()

    def text(self) -> str:
        fields = self.model_dump(exclude_defaults=True) | {"device": self.device}
        if not self.failure:
            fields["check"] = self.check
        return f"{json.dumps(fields)}\n"


class RunLog:
    """Appends every measurement as it is taken, and keeps what failed commands printed."""

    def __init__(
        self, run: Path, space: Space, evidence: Evidence, l2: L2State | None = None
    ) -> None:
        self._run, self._keys, self._evidence, self._l2 = run, space.keys, evidence, l2
        self._labels = [workload.label for workload in space.workloads]
        self._file = run / SAMPLES
        self._numbers = itertools.count(len([*run.glob("logs/*.log")]) + 1)

    def unlisted(self, workloads: Sequence[Workload]) -> Self:
        other = copy(self)
        other._file, other._labels = self._run / UNLISTED, [w.label for w in workloads]
        return other

    def add(self, stage: Stage, measurements: Sequence[Measurement]) -> None:
        """Log one job's measurements. On a device, a resumed run reuses all or none."""
        parts = [(run, part) for run in measurements for part in run.by_workload().values()]
        count, lines = len(parts), []
        together = count > 1 and measurements[-1].device is not None
        for number, (run, measurement) in enumerate(parts, start=1):
            outcome = measurement.outcome
            fields: dict[str, Any] = {
                "stage": stage,
                "candidate": dict(zip(self._keys, measurement.candidate, strict=True)),
                "workload": measurement.workload,
                "device": measurement.device,
                "evidence": self._evidence,
                "l2": self._l2,
                "seconds": round(measurement.seconds, 6) if self._evidence == "measured" else 0,
                "suspects": [dict(zip(self._keys, c, strict=True)) for c in measurement.suspects],
                "scale": measurement.scale,
                "control": measurement.control,
                "build": measurement.build,
                "layout": measurement.layout,
                "part": (number, count) if together else (1, 1),
                "same_run": measurement.workload != run.workload,
            }
            if self._file.name == UNLISTED:
                fields["label"] = self._labels[measurement.workload]
            if isinstance(outcome, Failure):
                fields["failure"] = outcome
            else:
                fields.update(
                    samples_us=outcome.samples_us,
                    check=outcome.check,
                    plan=outcome.plan,
                    plan_check=outcome.plan_check,
                    metrics=outcome.metrics,
                    tick_us=outcome.tick_us,
                    code=outcome.code,
                    calls=outcome.calls,
                )
            lines.append(LogLine(**fields).text())
        self._append(lines)

    def save_output(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        """The failure, with the path of a log in place of its output."""
        if not failure.output:
            return failure
        file = self._run / "logs" / f"{next(self._numbers):03}-{failure.kind}.log"
        values = values_text(dict(zip(self._keys, candidate, strict=True)))
        where = "" if workload is None else f", on {self._labels[workload]}"
        with writing(file):
            file.parent.mkdir(exist_ok=True)
            text = f"# {values}{where}\n# {failure}\n{failure.output}"
            file.write_text(text, encoding="utf-8", errors="replace")
        return replace(failure, log=str(file), output="")

    def _append(self, lines: Sequence[str]) -> None:
        with writing(self._file), self._file.open("ab") as stream:
            stream.write("".join(lines).encode())
            if self._evidence == "measured":  # device time is worth keeping through a power cut
                stream.flush()
                os.fsync(stream.fileno())


def read_samples(run: Path, workloads: int) -> list[LogLine]:
    """The measurements of a run, which must have some."""
    if not (logged := samples_so_far(run, workloads)):
        raise InputError(f"{run}: the run measured nothing")
    return logged


def samples_so_far(run: Path, workloads: int, mend: bool = False) -> list[LogLine]:
    """The lines logged, if any. `mend` cuts off a torn last line, so more can follow.

    Only the process that holds the run may mend it.
    """
    file, logged = run / SAMPLES, list[LogLine]()
    try:
        for number, line in _lines(file, mend) if file.exists() else ():
            if cause := _why_invalid(line, logged[0] if logged else line, workloads):
                raise InputError(f"{file}:{number}: {cause}")
            logged.append(line)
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


def _why_invalid(line: LogLine, first: LogLine, workloads: int) -> str | None:
    foreign = any(c.keys() != first.candidate.keys() for c in (line.candidate, *line.suspects))
    if not 0 <= line.workload < workloads or foreign:
        return "its workload or its constants are not the run's"
    if not (line.samples_us or line.failure):
        return "it has neither samples nor a failure"
    if not all(0 < time < float("inf") for time in (*line.samples_us, line.scale)):
        return "a time of it is not positive"
    if line.calls and line.calls.count < 1:
        return "its count of calls is not positive"
    return None
