"""Draft a space for constants that a scan found."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from tuner.errors import InputError, unknown
from tuner.source.survey import Found
from tuner.space.schema import FORMAT


def draft(every: Sequence[Found], names: Sequence[str], folder: Path | None) -> str:
    """Paths are relative to `folder`, or else absolute."""
    lines = ["# A draft: check the values and the twins, then add [command] and [[workloads]]."]
    lines.append(f"format = {FORMAT}")
    for name in dict.fromkeys(names):
        found = _chosen(every, name)
        lines += ["", f"[constants.{name if name.isascii() else _quoted(name)}]"]
        lines += [f"values = {_values(found)}  # now {found.definition.value}"]
        lines += _keys(found, name, folder)
        if found.twins:
            twins = (f"    {{ {', '.join(_keys(each, name, folder))} }}," for each in found.twins)
            lines += ["twins = [", *twins, "]"]
    return "\n".join(lines) + "\n"


def _chosen(every: Sequence[Found], name: str) -> Found:
    named = [each for each in every if each.site.name == name]
    if not named:
        raise InputError(unknown("constant", name, dict.fromkeys(f.site.name for f in every)))
    found = min(named, key=lambda each: "op_host" not in each.site.file.parts)
    twins = {twin.site.file for twin in found.twins}
    if any(each.site.file not in (found.site.file, *twins) for each in named):
        places = ", ".join(each.place for each in named[:8])
        raise InputError(f"{name} names several constants, at {places}; scan only one's files")
    if found.obstacle:
        raise InputError(f"{found.place}: {name} {found.obstacle}")
    return found


def _values(found: Found) -> list[int]:
    now = found.definition.value or 0
    values = {now, *((now or 8) * 2**step // 8 for step in range(7))} - ({0} if now else set())
    places = [found, *found.twins]
    return sorted(v for v in values if not any(each.definition.misfit(v) for each in places))


def _keys(found: Found, key: str, folder: Path | None) -> list[str]:
    file, name, occurrence = found.site
    path = os.path.relpath(file.resolve(), folder.resolve()) if folder else str(file.resolve())
    keys = [f"file = {_quoted(path)}"]
    keys += [f"name = {_quoted(name)}"] if name != key else []
    return keys + ([f"occurrence = {occurrence}"] if occurrence else [])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
