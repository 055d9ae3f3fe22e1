"""Named platforms: the Ascend chips of `socs.toml`, and host CPUs."""

import os
import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Any

from tuner.errors import InputError, unknown
from tuner.records import Fields

FIELDS = ("family", "vector_cores", "cube_cores", "ub_bytes", "mhz", "l2_mib", "gm_gb_s", "cpus")


def platform_of(soc: str) -> Fields:
    """Look up a SoC, in any letter case. `host` is the local CPU, and `host-16` any with 16."""
    name = soc.lower()
    if host := re.fullmatch(r"host(?:-([1-9][0-9]{0,5}))?", name):
        return {"family": "cpu", "cpus": int(host[1] or os.cpu_count() or 1)}
    for pattern, platform in _platforms().items():
        if fnmatchcase(name, pattern):
            return platform
    if parts := socs_of_chip(name):
        raise InputError(f"{soc} is a chip; name one of its SoCs, such as {' or '.join(parts)}")
    raise InputError(unknown("SoC", soc, ["host", *_platforms()]))


def platform_if_known(soc: str) -> Fields:
    """Look up a SoC, or return no fields: a newer device takes them from its space."""
    try:
        return platform_of(soc)
    except InputError:
        return {}


def timed_on(label: str) -> tuple[str | None, Fields]:
    """The SoC and the platform of a timing. `910B4` names a SoC, and `A2A3-40c` only a group."""
    name = label.lower().replace(" ", "")
    if group := _platforms("groups").get(name.removeprefix("ascend")):
        return None, group
    soc = f"ascend{name}" if name[:1].isdigit() else name
    return soc, platform_of(soc)


def is_host(soc: str) -> bool:
    return "cpus" in platform_if_known(soc)


def socs_of_chip(chip: str) -> list[str]:
    """One SoC for each number of cores that a chip is sold with. Empty for an unknown chip."""
    return next((row["socs"] for row in _table()["chips"] if chip.lower() in row["names"]), [])


def socs_of_chips(chips: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(soc for chip in chips for soc in socs_of_chip(chip)))


def chips_of_family(family: str) -> list[str]:
    rows = (row for row in _table()["chips"] if row["socs"])
    return [row["names"][0] for row in rows if platform_of(row["socs"][0])["family"] == family]


def is_of_chip(soc: str, chip: str) -> bool:
    rows = (row for row in _table()["chips"] if chip.lower() in row["names"])
    return any(soc.lower().startswith(row["prefix"]) for row in rows)


def chip_of(soc: str) -> str | None:
    rows = (row for row in _table()["chips"] if soc.lower().startswith(row["prefix"]))
    return next((row["names"][0] for row in rows), None)


@cache
def _platforms(kind: str = "socs") -> dict[str, Fields]:
    return {name: row["platform"] for row in _table()[kind] for name in row["names"]}


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath("socs.toml").read_text(encoding="utf-8"))
