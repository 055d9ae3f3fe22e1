"""Fill an operator's space from a profile. No workload that it lists is lost."""

import codecs
import json
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tuner import socs
from tuner.errors import InputError
from tuner.io import files, limits, textfile
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.records import OTHER_OP, Fields
from tuner.space.load import read_space_file
from tuner.space.reading import Reading
from tuner.space.schema import SpaceFile
from tuner.space.workloads import generated_workloads
from tuner.space.writing import with_workloads
from tuner.timings.importing.profile import LeftOut
from tuner.timings.importing.workloads import Imported

_UNUSABLE = "the current plan is refused or unsafe, or its kernel is not counted as the others are"


class Filled(NamedTuple):
    profiled: int
    held_out: int  # of the operator's others
    kept: int  # as they were


def fill(file: Path, op: CompiledPlanner, found: Sequence[Imported], soc: str | None) -> Filled:
    """`soc` is the one that was profiled: the workloads are then for its family alone."""
    text, table = read_space_file(file)
    listed = tomllib.loads(text).get("workloads")
    listed = listed if isinstance(listed, list) else []
    with Reading(file).at("workloads"):
        every, own = _socs_of(table, op), [w for w in listed if OTHER_OP not in w]
        generated = [] if listed else generated_workloads(op, table)
        used = [name for name in every if any(_is_for(w, name) for w in own)] or every
        families = defaultdict(list)
        for name in used:
            families[socs.platform_of(name)["family"]].append(name)
        if soc and (family := socs.platform_of(soc)["family"]) not in families:
            raise InputError(f"none is for a SoC of the family of {soc}")
        groups = [families[family]] if soc else [*families.values()]
        profiled = _usable(op, found, groups, [*own, *generated], every)
        merged = _merged(op, [*listed, *generated], profiled, every)
        changed = {
            n: new for n, (old, new) in enumerate(zip(listed, merged, strict=False)) if old != new
        }
        new = with_workloads(text, changed, merged[len(listed) :])
    if new != text:
        has_mark = textfile.read(file, limits.TOML_BYTES).startswith(codecs.BOM_UTF8)
        files.replace({file: new.encode("utf-8-sig" if has_mark else "utf-8")})
    held = sum(OTHER_OP not in each and bool(each.get("holdout")) for each in merged)
    return Filled(len(profiled), held, len(merged) - len(profiled) - held)


def _socs_of(table: SpaceFile, op: CompiledPlanner) -> list[str]:
    """Those of the space on which its own operator runs."""
    chips = {op.platform.record(name, {}).chip for name in op.socs}
    listed = [name.lower() for name in table.soc or op.socs]
    if not (own := [name for name in listed if any(socs.is_of_chip(name, c) for c in chips)]):
        op.platform.record(next(iter(listed), None), {})  # raises, and names its chips
    return own


def _usable(
    op: CompiledPlanner,
    found: Sequence[Imported],
    groups: Sequence[Sequence[str]],
    listed: Sequence[Fields],
    every: Sequence[str],
) -> list[Fields]:
    """Each with its weight, and with `_socs` if it is not for all."""
    takers: dict[int, list[str]] = defaultdict(list)
    for group in groups:
        others = [fields for fields in listed if _is_for(fields, group[0])]
        for number in op.generator.usable(group, [each.fields for each in found], others):
            takers[number] += group
    left_out, usable = LeftOut(), []
    for number, each in enumerate(found):
        if number not in takers:
            left_out.add(_UNUSABLE, each.launches)
            continue
        chips = [*dict.fromkeys(op.platform.record(name, {}).chip for name in takers[number])]
        mark = {} if {*every} <= {*takers[number]} else {"_socs": chips}
        usable.append(_plain({**each.fields, "weight": each.total_us, **mark}))
    left_out.conclude(any_used=bool(usable))
    return usable


def _merged(
    op: CompiledPlanner, listed: Sequence[Fields], profiled: Sequence[Fields], every: Sequence[str]
) -> list[Fields]:
    """Those with no weight would count for nothing beside microseconds, so they become guards."""

    def where(fields: Fields) -> frozenset[str]:
        return frozenset(name for name in every if _is_for(fields, name))

    def identity(fields: Fields) -> object:
        own = where(fields)
        return own, op.generator.shortest(fields, min(own)) if own else None

    waiting, merged = [(identity(fields), fields) for fields in profiled], list[Fields]()
    covered = frozenset().union(*map(where, profiled))
    for fields in listed:
        own = None if OTHER_OP in fields else identity(fields)
        if same := next((pair for pair in waiting if pair[0] == own), None):
            waiting.remove(same)
            fields = {k: v for k, v in fields.items() if k != "holdout"}
            fields["weight"] = same[1]["weight"]
        elif own and "weight" not in fields and where(fields) and where(fields) <= covered:
            fields = {**fields, "holdout": fields.get("holdout", True)}
        merged.append(fields)
    return [*merged, *(fields for _, fields in waiting)]


def _is_for(fields: Fields, soc: str) -> bool:
    names = fields.get("_socs", soc)
    names = [names] if isinstance(names, str) else names
    return any(name.lower() == soc or socs.is_of_chip(soc, name) for name in names)


def _plain(fields: Fields) -> Fields:
    """With lists for tuples, as TOML gives them."""
    plain: Fields = json.loads(json.dumps(fields))
    return plain
