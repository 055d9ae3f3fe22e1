"""Read a space's workloads, and put each on each of its platforms."""

import re
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

from tuner import socs
from tuner.errors import InputError, refuse_typos
from tuner.io import limits, textfile
from tuner.plan.planner import Planner, Signature
from tuner.records import Fields, Workload
from tuner.space.reading import Reading
from tuner.space.schema import SpaceFile, WorkloadTable


def read_workloads(
    reading: Reading, space: SpaceFile, soc_names: Sequence[str], op: Planner | None
) -> tuple[Workload, ...]:
    platforms = _platforms(reading, space, soc_names, op.platform if op else None)
    signature = op.workload if op else None
    tables = space.workloads or [WorkloadTable.model_validate({})]
    if all(table.holdout for table in tables):
        raise InputError(f"{reading.where('workloads')}: all are held out, so none is searched")

    with reading.at("workloads"):
        textfile.check_count(len(tables) * len(platforms), limits.WORKLOADS, "over all SoCs")

    workloads, named = [], _named(space)
    for number, table in enumerate(tables, start=1):
        key = f"workloads[#{number}]" if space.workloads else "workloads"
        extra = table.model_extra or {}
        fields: Fields = {name: extra[name] for name in extra if not name.startswith("_")}
        for name, value in fields.items():
            if isinstance(value, list):
                with reading.at(f"{key}.{name}"):
                    textfile.check_count(len(value), limits.FIELD_ITEMS, "items")
        if signature:
            with reading.at(key):
                unread = _unread(fields, ["weight", "holdout", *signature.names], named)
                fields = signature.check(fields)
            if unread:
                reading.warn(key, f"the op does not read {', '.join(unread)}")
        label = table.label or describe(fields) or "(no fields)"
        workloads += [
            Workload(
                label=f"{label} on {soc}" if len(platforms) > 1 else label,
                fields=fields,
                soc=soc,
                platform=platform,
                weight=table.weight,
                holdout=table.holdout,
                size=table.curve_size or _size(fields),
                backends=None if table.backends is None else tuple(table.backends),
            )
            for soc, platform in platforms.items()
        ]
    return tuple(workloads)


def describe(fields: Fields) -> str:
    return " ".join(f"{name}={spelt(value, empty='[]')}" for name, value in fields.items())


def spelt(value: Any, empty: str = "") -> str:
    if isinstance(value, list | tuple):
        return ",".join(spelt(item, empty) for item in value) or empty
    return str(value).lower() if isinstance(value, bool) else str(value)


def _platforms(
    reading: Reading, space: SpaceFile, soc_names: Sequence[str], signature: Signature | None
) -> dict[str | None, Fields]:
    lookup = socs.platform_if_known if soc_names else socs.platform_of
    with reading.at("soc"):
        bases: dict[str | None, Fields] = {n.lower(): lookup(n) for n in soc_names or space.soc}
    with reading.at("platform"):
        known = [*socs.FIELDS, *(signature.names if signature else ())]
        unread = _unread(space.platform, known, _named(space))
    if unread:
        reading.warn(
            "platform", f"nothing reads {', '.join(unread)}; known: {', '.join(socs.FIELDS)}"
        )

    platforms = {}
    for soc, base in (bases or {None: {}}).items():
        platform: Fields = {**base, **space.platform}
        with reading.at(f"platform of {soc}" if soc else "platform (no `soc` is set)"):
            platforms[soc] = signature.check(platform) if signature else platform
    return platforms


def _named(space: SpaceFile) -> set[str]:
    """The names that a constraint or the run command mentions."""
    in_command = re.findall(r"\{([\w-]+)\}", space.command.run if space.command else "")
    return {*re.findall(r"\w+", " ".join(space.constraints)), *in_command}


def _unread(names: Iterable[str], known: Sequence[str], named: set[str]) -> list[str]:
    unread = [name for name in names if name not in known and name not in named]
    refuse_typos(unread, known)
    return unread


def _size(fields: Fields) -> float | None:
    """The first field that is a number or a shape."""
    for value in fields.values():
        lengths = value if isinstance(value, list | tuple) else [value]
        if all(type(length) in (int, float) for length in lengths):
            return min(abs(prod(map(float, lengths))), 1e300) if all(lengths) else 0.0
    return None
