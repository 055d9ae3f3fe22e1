"""Read a replay table in JSON: a Kernel Tuner cache, in milliseconds, or T4 results."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tuner.backends.replay.recording import JsonRow, Recording, RowResult, recording_of, result_of
from tuner.errors import InputError, unknown
from tuner.io.header import fold
from tuner.io.tables import check_extent
from tuner.records import Failure, FailureKind

_MAX_CUTS = 8  # only an entry with objects inside it needs more than one

_T4_FAILURES: dict[str, FailureKind] = {
    "compile": "build",
    "runtime": "crash",
    "timeout": "timeout",
    "correctness": "wrong",
}
_MICROSECONDS = {
    **dict.fromkeys(["s", "seconds"], 1e6),
    **dict.fromkeys(["ms", "milliseconds", "miliseconds"], 1e3),  # as published files spell it
    **dict.fromkeys(["us", "microseconds"], 1.0),
    **dict.fromkeys(["ns", "nanoseconds"], 1e-3),
}


class _CacheEntry(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")

    time: float | str | None = None
    times: list[float] | str | None = None


class _Cache(BaseModel):
    tune_params_keys: list[str]
    cache: dict[str, _CacheEntry] = Field(fail_fast=True)


def read_cache(file: Path, document: Any, warnings: tuple[str, ...] = ()) -> Recording:
    cache, entries = _Cache.model_validate(document), []
    check_extent(len(cache.cache), len(cache.tune_params_keys))
    for key, entry in cache.cache.items():
        place, fields = f"cache[{key!r}]", entry.model_extra or {}
        if outcome := _cache_result(entry, f"{file}: {place}"):
            values = {name: fields[name] for name in cache.tune_params_keys if name in fields}
            entries.append(JsonRow(place, values, fields, outcome))
    return recording_of(file, entries, warnings=warnings)


def close_interrupted(text: str, error: json.JSONDecodeError) -> Any | None:
    """Parse a truncated cache up to its last whole entry. None if `text` is no such cache."""
    if '"tune_params_keys"' not in text or "{" in text[error.pos :]:
        return None
    end = error.pos
    for _ in range(_MAX_CUTS):
        end = max(text.rfind("}", 0, end), 0)
        for braces in ("}}", "}"):
            with suppress(ValueError):
                return {"cache": {}} | json.loads(text[: end + 1] + braces)
    return None


def _cache_result(entry: _CacheEntry, where: str) -> RowResult | None:
    """An entry's samples or failure. None if it only broke Kernel Tuner's restrictions."""
    fields = entry.model_extra or {}
    # Older files put the error's name in place of the objective, which need not be the time.
    words = [value for value in (entry.time, *fields.values()) if isinstance(value, str)]
    if "InvalidConfig" in words:
        return None
    if "CompilationFailedConfig" in words:
        return Failure("build", f"{where}: it is recorded as failing to compile")
    if "RuntimeFailedConfig" in words or "ErrorConfig" in words or fields.get("__error__"):
        return Failure("crash", f"{where}: it is recorded as failing to run")
    if isinstance(entry.times, list) and entry.times:
        return result_of([1000 * time for time in entry.times], where)
    if entry.time is None or isinstance(entry.time, str):
        raise InputError(f"{where}: time: should be a number, not {entry.time!r:.60}")
    return result_of([1000 * entry.time], where)


class _T4Measurement(BaseModel):
    name: str = ""
    value: Any = None
    unit: str | None = None


class _T4Times(BaseModel):
    model_config = ConfigDict(strict=True)

    runtimes: list[float] | None = None


class _T4Result(BaseModel):
    configuration: dict[str, Any]
    times: _T4Times = _T4Times()
    invalidity: Literal["correct", "constraints", "compile", "runtime", "timeout", "correctness"]
    correctness: float = 1
    measurements: list[_T4Measurement] = []


class _T4Metadata(BaseModel):
    timeunit: str | None = None
    evidence: Any = None


class _T4File(BaseModel):
    metadata: _T4Metadata = _T4Metadata()
    results: list[_T4Result] = Field(fail_fast=True)


def read_t4(file: Path, document: Any) -> Recording:
    t4, entries = _T4File.model_validate(document), []
    for number, result in enumerate(t4.results, start=1):
        if result.invalidity != "constraints":
            place = f"results[#{number}]"
            outcome = _t4_result(result, t4.metadata.timeunit, f"{file}: {place}")
            figures = {measured.name: measured.value for measured in result.measurements}
            entries.append(JsonRow(place, result.configuration, figures, outcome))
    modelled = t4.metadata.evidence == "modelled"
    return recording_of(file, entries, "modelled" if modelled else "replayed")


def _t4_result(result: _T4Result, file_unit: str | None, where: str) -> RowResult:
    if result.invalidity != "correct":
        return Failure(
            _T4_FAILURES[result.invalidity], f"{where}: its invalidity is {result.invalidity}"
        )
    if result.correctness == 0:
        return Failure("wrong", f"{where}: its correctness is 0")
    time = next(
        (measured for measured in result.measurements if fold(measured.name) == "time"), None
    )
    own_unit = time.unit if time else None
    if result.times.runtimes:
        samples, unit = result.times.runtimes, file_unit or own_unit
    elif time is None:
        raise InputError(f"{where}: it has neither times.runtimes nor a measurement named time")
    elif isinstance(time.value, str) and time.value.endswith("Config"):
        return Failure("crash", f"{where}: its time is {time.value}")
    else:
        samples = time.value if isinstance(time.value, list) else [time.value]
        unit = own_unit or file_unit
        if not all(type(sample) in (int, float) for sample in samples):
            raise InputError(f"{where}: time: should be a number, not {time.value!r:.60}")
    if not unit:
        raise InputError(f"{where}: its times have no unit; set metadata.timeunit")
    if (scale := _MICROSECONDS.get(fold(unit))) is None:
        raise InputError(f"{where}: {unknown('unit of time', unit, _MICROSECONDS)}")
    return result_of([scale * sample for sample in samples], where)
