"""Read a space's workloads, and put each on each of its platforms."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import get_args

from tuner import socs
from tuner.cost.terms import families
from tuner.errors import InputError, refuse_typos
from tuner.io import limits, textfile
from tuner.plan.planner import Planner
from tuner.records import OTHER_OP, Fields, Workload
from tuner.space.reading import Reading
from tuner.space.schema import BackendName, SpaceFile, WorkloadTable
from tuner.values import spelt, values_text

# An argument of a benchmark, as in `BM_sort/4096`, `BM_sort/n:4096` or `test_sort[int-4096]`.
_ARGUMENT = re.compile(
    r"(?:^|/(?!(?:threads|iterations|repeats|min_\w+):)(?:\w+:)?|\[(?:[^\]]*?-)??)"
    r"(\d{1,30})(?![^/\]-])"
)


def read_workloads(
    reading: Reading,
    space: SpaceFile,
    soc_names: Sequence[str],
    op: Planner | None,
    other_ops: Mapping[str, str],
) -> tuple[Workload, ...]:
    """`other_ops` has the one spelling by which `op` knows each `_op`."""
    platforms = _platforms(reading, space, soc_names, op)
    signature = op.workload if op else None
    registered = op.socs if op and not space.soc else ()
    unmodelled = _unmodelled(reading, op, platforms) if op and not space.soc else ()
    tables = space.workloads or _generated(reading, op, space)
    if all(table.holdout for table in tables):
        raise InputError(f"{reading.where('workloads')}: all are held out, so none is searched")

    spellings = (other_ops.get(table.other_op or "") for table in tables)
    marks = [{OTHER_OP: spelling} if spelling else {} for spelling in spellings]
    places = _places(reading, tables, marks, [*platforms], op, is_chosen=bool(soc_names))
    with reading.at("workloads"):
        textfile.check_count(sum(map(len, places)), limits.WORKLOADS, "over all SoCs")

    workloads, named = [], _named(space)
    is_named = bool(space.command and space.command.names_workloads)
    for number, (table, mark, on) in enumerate(zip(tables, marks, places, strict=True), start=1):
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
                fields = signature.check({**fields, **mark})
            if unread:
                reading.warn(key, f"the op does not read {', '.join(unread)}")
        shown = op.shown(fields) if op else fields
        case = spelt(fields.get("name", "")) if is_named else ""
        label = table.label or (case if len(fields) == 1 else "") or values_text(shown)
        label = label or "(no fields)"
        if op and (owner := op.name_in_label(fields)) and owner not in label.split():
            label = f"{owner} {label}"
        backends = None if table.backends is None else tuple(table.backends)
        measuring = tuple(name for name in backends or get_args(BackendName) if name != "model")
        workloads += [
            Workload(
                label=f"{label} on {soc}" if len(platforms) > 1 else label,
                fields=fields,
                soc=soc,
                platform=platforms[soc],
                weight=table.weight,
                holdout=table.holdout,
                size=table.curve_size or size_in(case) or _size(shown),
                backends=measuring if soc in unmodelled else backends,
            )
            for soc in on
            if not (op and soc and _is_for_other_chips(op, fields, soc, registered))
        ]
    if not workloads:
        raise InputError(f"{reading.where('workloads')}: none has dtypes that this SoC takes")
    return tuple(workloads)


def _places(
    reading: Reading,
    tables: Sequence[WorkloadTable],
    marks: Sequence[Fields],
    names: Sequence[str | None],
    op: Planner | None,
    is_chosen: bool,
) -> list[list[str | None]]:
    """The SoCs of each workload. One that has none is expected only where `--soc` has chosen."""
    places, nowhere = [], []
    for number, (table, mark) in enumerate(zip(tables, marks, strict=True), start=1):
        with reading.at(f"workloads[#{number}]._socs"):
            for name in table.socs or ():
                if name.lower() not in names and not socs.socs_of_chip(name):
                    socs.platform_of(name)
        wanted = [soc for soc in names if not table.socs or _is_among(soc, table.socs)]
        places.append([soc for soc in wanted if not (op and soc) or op.runs_on(mark, soc)])
        nowhere += [] if places[-1] else [number]
    known = ", ".join(filter(None, names)) or "a space with no `soc`"
    if not any(places):
        raise InputError(f"{reading.where('workloads')}: none is for {known}")
    if nowhere and not is_chosen:
        more = f", nor are {len(nowhere) - 1} more" if nowhere[1:] else ""
        reading.warn(f"workloads[#{nowhere[0]}]", f"it is not for {known}{more}")
    return places


def _is_among(soc: str | None, names: Sequence[str]) -> bool:
    """A chip's name stands for all its SoCs."""
    return bool(soc and any(soc == name.lower() or socs.is_of_chip(soc, name) for name in names))


def size_in(name: str) -> float | None:
    """The size that a case's name gives, for the curve and for a rule."""
    return float(found[1]) if (found := _ARGUMENT.search(name)) else None


def generated_workloads(op: Planner, space: SpaceFile) -> list[Fields]:
    """What `auto` stands for. Each family of chips has its own tiling, and so its own list.

    They are made for the space's own SoCs, so that `--soc` does not change them.
    """
    firsts: dict[str, str] = {}
    for soc in space.soc or op.socs:
        firsts.setdefault(socs.platform_of(soc)["family"], soc)
    every = []
    for family, soc in firsts.items():
        if not (own := op.generated_workloads(soc, {**socs.platform_of(soc), **space.platform})):
            raise InputError(f"no input was found that has a safe plan on {soc}; list them")
        mark = {"_socs": socs.chips_of_family(family)} if len(firsts) > 1 else {}
        every += [{**fields, **mark} for fields in own]
    return [json.loads(json.dumps(fields)) for fields in every]  # with lists, as TOML has


def _generated(reading: Reading, op: Planner | None, space: SpaceFile) -> list[WorkloadTable]:
    if not (op and op.is_compiled and op.socs):
        return [WorkloadTable.model_validate({})]
    with reading.at("workloads"):
        generated = generated_workloads(op, space)
    reading.warn("workloads", "they are generated; list your model's own, or import a profile")
    return [*map(WorkloadTable.model_validate, generated)]


def _is_for_other_chips(op: Planner, fields: Fields, soc: str, registered: Sequence[str]) -> bool:
    """Where no `soc` is listed, a dtype that only some chips take is tuned on those."""
    return (
        bool(registered)
        and not op.serves(fields, soc)
        and any(op.serves(fields, other) for other in registered)
    )


def _unmodelled(
    reading: Reading, op: Planner, platforms: Mapping[str | None, Fields]
) -> list[str | None]:
    """Warn of the op's chips that a verdict does not speak for. Returns those with no model."""
    if op.unknown_chips:
        reading.warn(
            "soc", f"no SoC of {', '.join(op.unknown_chips)} is known, so it goes unchecked"
        )
    lacking = [s for s, p in platforms.items() if s in op.socs and p["family"] not in families()]
    if lacking:
        reading.warn(
            "soc",
            f"the cost model leaves out {', '.join(map(str, lacking))}, having no terms for it",
        )
    return lacking


def _platforms(
    reading: Reading, space: SpaceFile, soc_names: Sequence[str], op: Planner | None
) -> dict[str | None, Fields]:
    signature, names = op and op.platform, soc_names or space.soc or (op.socs if op else ())
    lookup = socs.platform_if_known if soc_names else socs.platform_of
    with reading.at("soc"):
        bases: dict[str | None, Fields] = {n.lower(): lookup(n) for n in names}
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
        # A compiled operator has no plans there at all.
        if soc and op and not op.is_compiled and (cause := op.unregistered(soc)):
            reading.warn("soc", f"{cause}, so its times there are hypothetical")
    return platforms


def _named(space: SpaceFile) -> set[str]:
    """The names that a constraint or the run command mentions."""
    in_command = space.command.named("run") if space.command else ()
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
