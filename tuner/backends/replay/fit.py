"""Whether a table can serve a space, and the current values that a space leaves to it."""

from collections.abc import Iterator
from dataclasses import replace

from tuner.backends.replay.keys import Key
from tuner.backends.replay.lookup import Lookup
from tuner.errors import InputError
from tuner.records import Candidate, Failure
from tuner.space.space import Space
from tuner.values import values_text


def fitted(space: Space, lookup: Lookup) -> Space:
    """Check a space against a table. Return it with current values filled in, and warnings."""
    _refuse_absent_workloads(space, lookup)
    if not all(constant.current_given for constant in space.constants):
        space = _with_current(space, lookup)
    keys = list(lookup.keys_of(space.current))
    for workload, key in zip(space.workloads, keys, strict=True):
        if key not in lookup.rows.by_key:
            raise InputError(
                f"{lookup.file}: the current candidate has no row for the workload "
                f"{workload.label}; looked for {lookup.keys.describe(key)}"
            )
    warnings = (
        *lookup.rows.warnings,
        *_unused_constants(space, lookup),
        *_indistinct_workloads(space, lookup, keys),
    )
    return replace(space, warnings=(*space.warnings, *warnings))


def _refuse_absent_workloads(space: Space, lookup: Lookup) -> None:
    present = set(map(lookup.keys.workload_in, lookup.rows.by_key))
    for workload, key in zip(space.workloads, lookup.workloads, strict=True):
        if key not in present:
            values = values_text(dict(zip(lookup.keys.fields, key, strict=True)))
            raise InputError(
                f"{lookup.file}: the workload {workload.label} has no row at all; "
                f"looked for {values}"
            )


def _with_current(space: Space, lookup: Lookup) -> Space:
    unset = [constant.key for constant in space.constants if not constant.current_given]
    current = next(_usable(space, lookup), None)
    if current is None:
        given = values_text({c.key: c.current for c in space.constants if c.current_given})
        raise InputError(
            f"{lookup.file}: no row can give the current value of {', '.join(unset)}: no "
            f"candidate of {space.file} {f'with {given} ' if given else ''}has samples for every "
            f"workload; looked for {space.ranges}"
        )
    values = values_text({key: space.named(current)[key] for key in unset})
    warning = (
        f"{space.file}: constants: with no `file` and no `current`, the current values are those "
        f"of the first successful, valid row of {lookup.file}: {values}"
    )
    constants = tuple(
        replace(constant, current=value, current_given=True)
        for constant, value in zip(space.constants, current, strict=True)
    )
    return replace(space, constants=constants, warnings=(*space.warnings, warning))


def _usable(space: Space, lookup: Lookup) -> Iterator[Candidate]:
    unset = [n for n, constant in enumerate(space.constants) if not constant.current_given]
    for recorded in lookup.recorded():
        row = dict(zip(lookup.keys.constants, recorded, strict=True))
        candidate = tuple(row.get(n, value) for n, value in enumerate(space.current))
        if (
            all(n in unset or value == space.constants[n].current for n, value in row.items())
            and all(candidate[n] in space.constants[n].values for n in unset)
            and space.allows(candidate)
            and lookup.covers(candidate)
        ):
            outcomes = (lookup.rows.by_key[key] for key in lookup.keys_of(candidate))
            if not any(isinstance(outcome, Failure) for outcome in outcomes):
                yield candidate


def _unused_constants(space: Space, lookup: Lookup) -> Iterator[str]:
    through_plan = space.op_sites.values() if lookup.keys.planned else ()
    for n, constant in enumerate(space.constants):
        if n not in lookup.keys.constants and constant.key not in through_plan:
            yield f"{lookup.file}: no column names {constant.key}, so it can have no effect"


def _indistinct_workloads(space: Space, lookup: Lookup, keys: list[Key]) -> Iterator[str]:
    labels: dict[Key, list[str]] = {}
    for workload, key in zip(space.workloads, keys, strict=True):
        labels.setdefault(key, []).append(workload.label)
    for alike in labels.values():
        if len(alike) > 1:
            shown = "; ".join(alike[:3]) + ("; ..." if len(alike) > 3 else "")
            yield f"{lookup.file}: no column tells {len(alike)} workloads apart: {shown}"
