"""A run's measurements as T4 1.0.0 results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from tuner.errors import InputError
from tuner.records import Candidate, Failure, Workload, socs_of

_UNIT = "microseconds"  # as they were logged, so that no sample is rounded
_INVALIDITY = {
    "refused": "constraints",
    "unsafe": "constraints",
    "build": "compile",
    "timeout": "timeout",
    "wrong": "correctness",
}


@dataclass(frozen=True)
class Result:
    """All that a run knows of one candidate on one workload."""

    samples_us: tuple[float, ...] = ()
    failures: tuple[Failure, ...] = ()
    same_plan_as: Candidate | None = None  # the one that was measured, if this one was not


Results = Mapping[tuple[Candidate, int], Result]


def t4_document(
    keys: Sequence[str], workloads: Sequence[Workload], results: Results, facts: Mapping[str, Any]
) -> dict[str, Any]:
    """`facts` go in the metadata."""
    socs = socs_of(workloads)
    inputs = [{**({"soc": w.soc} if len(socs) > 1 else {}), **w.fields} for w in workloads]
    if both := [key for key in keys if any(key in each for each in inputs)]:
        raise InputError(f"{both[0]} is a constant and a workload field; T4 has one name for both")
    return {
        "schema_version": "1.0.0",
        "metadata": {"timeunit": _UNIT, **facts, "socs": socs},
        "results": [
            {"configuration": dict(zip(keys, candidate, strict=True)) | inputs[index]}
            | _fields(keys, result)
            for (candidate, index), result in results.items()
        ],
    }


def _fields(keys: Sequence[str], result: Result) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "times": {"runtimes": result.samples_us},
        "objectives": ["time"],
        "invalidity": "correct",
        "correctness": int(not result.failures),
        "measurements": [],
    }
    if result.failures:
        fields["invalidity"] = _INVALIDITY.get(result.failures[0].kind, "runtime")
        fields["failures"] = [*map(asdict, result.failures)]
    else:
        time = {"name": "time", "value": median(result.samples_us), "unit": _UNIT}
        fields["measurements"] = [time]
    if result.same_plan_as is not None:
        fields["same_plan_as"] = dict(zip(keys, result.same_plan_as, strict=True))
    return fields
