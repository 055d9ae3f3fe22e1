"""Read a Kernel Tuner cache file. Its times are in milliseconds."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from tuner.backends.replay.recording import JsonRow, Recording, RowResult, recording_of, result_of
from tuner.errors import InputError
from tuner.io.tables import check_extent
from tuner.records import Failure

_MAX_CUTS = 8  # only an entry with objects inside it needs more than one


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
            entries.append(JsonRow(place, values, outcome))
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
