"""Draft a space for constants that a scan found."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from tuner.errors import InputError, unknown
from tuner.source import tree
from tuner.source.lookup import USE_AT
from tuner.source.scan import ScannedConstant
from tuner.space.schema import FORMAT
from tuner.space.suggestions import suggested

# It is left as comments, so that the draft loads as it is.
_TO_FILL_IN = """
# [command]
# source = {source}  # it is copied, and the commands start in the copy
# exclude = ["/.git"]
# build = "make"
# run = "./bench {{n}}"  # prints time_us=<number>, and check=<text> to have its result compared

# [[workloads]]  # one for each input that matters, with the fields that `run` names
# n = 1024"""

_log = logging.getLogger(__name__)


def draft(constants: Sequence[ScannedConstant], names: Sequence[str], folder: Path | None) -> str:
    """Write a space's TOML for the named constants. Paths are from `folder`, or else absolute."""
    lines = ["# A draft: check the values and the twins, then fill in what is at the end."]
    lines.append(f"format = {FORMAT}")
    chosen = {name: _chosen(constants, name) for name in names}
    for name, found in chosen.items():
        lines += ["", f"[constants.{name if name.isascii() else _quoted(name)}]"]
        lines += [_values(found)]
        lines += _keys(found, name, folder)
        if others := [f for f in constants if f.site[:2] == found.site[:2] and f is not found]:
            locations = ", ".join(f"{f.site.occurrence} is at {f.place}" for f in (found, *others))
            lines += [f"# Pick the occurrence that your build uses: {locations}"]
            _log.warning("%s has several definitions; check `occurrence`: %s", name, locations)
        if found.twins:
            twins = (f"    {{ {', '.join(_keys(twin, name, folder))} }}," for twin in found.twins)
            lines += ["twins = [", *twins, "]"]
    lines.append(_TO_FILL_IN.format(source=_path(_source([*chosen.values()]), folder)))
    return "\n".join(lines) + "\n"


def _chosen(constants: Sequence[ScannedConstant], name: str) -> ScannedConstant:
    named = [constant for constant in constants if constant.site.name == name]
    named = [constant for constant in named if constant.likely] or named
    if not named:
        cause = unknown(
            "constant", name, dict.fromkeys(f.site.name for f in constants if f.likely)
        )
        raise InputError(f"{cause}. If its value is not a plain one, or has no name, {USE_AT}")
    found = min(named, key=lambda constant: "op_host" not in constant.site.file.parts)
    twins = {twin.site.file for twin in found.twins}
    if any(constant.site.file not in (found.site.file, *twins) for constant in named):
        locations = ", ".join(constant.place for constant in named[:8])
        raise InputError(f"{name} names several constants, at {locations}; scan only one's files")
    if found.obstacle:
        raise InputError(f"{found.place}: {name} {found.obstacle}")
    return found


def _values(found: ScannedConstant) -> str:
    values, now = suggested(found), json.dumps(found.definition.value, ensure_ascii=False)
    advice = "" if values[1:] else "; add the others"
    return f"values = {json.dumps(values, ensure_ascii=False)}  # now {now}{advice}"


def _source(chosen: Sequence[ScannedConstant]) -> Path:
    """The repository or the project of the constants and their twins."""
    copies = [copy for found in chosen for copy in (found, *found.twins)]
    shared = Path(os.path.commonpath([tree.top_of(copy.site.file) for copy in copies]))
    return tree.repository_of(shared) or shared


def _keys(found: ScannedConstant, key: str, folder: Path | None) -> list[str]:
    file, name, occurrence, *_ = found.site
    keys = [f"file = {_path(file, folder)}"]
    keys += [f"name = {_quoted(name)}"] if name != key else []
    return keys + ([f"occurrence = {occurrence}"] if occurrence else [])


def _path(path: Path, folder: Path | None) -> str:
    whole = path.resolve()
    return _quoted(os.path.relpath(whole, folder.resolve()) if folder else str(whole))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
