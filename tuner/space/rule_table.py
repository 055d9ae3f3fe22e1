"""Read `[rule]`: size the workloads, and find the constants whose source can take a rule."""

from collections.abc import Sequence
from dataclasses import replace

from tuner.errors import InputError, unknown
from tuner.piecewise import is_rule
from tuner.records import Fields, Workload
from tuner.space.reading import Reading
from tuner.space.rule import RuleOptions
from tuner.space.schema import ConstantTable, SpaceFile
from tuner.space.space import Constant


def read_rule(
    reading: Reading,
    table: SpaceFile,
    constants: Sequence[Constant],
    workloads: Sequence[Workload],
    defaults: Fields,
) -> tuple[RuleOptions | None, tuple[Constant, ...], tuple[Workload, ...]]:
    """With the constants' sites given their expressions, and the workloads their sizes."""
    rule = None
    if given := table.rule:
        rule = RuleOptions(given.by, given.pieces, defaults)
        with reading.at("rule.by"):
            if own := [name for name in rule.names if name in table.constants]:
                raise InputError(f"it reads the constant {own[0]}, and a size is a workload's")
            workloads = [*map(rule.sized, workloads)]
            if len({workload.size for workload in workloads if not workload.holdout}) == 1:
                reading.warn("rule.by", "all workloads that are searched have one size")
        spelling = given.expression or given.by
        constants = [_with_expression(c, table.constants[c.key], spelling) for c in constants]
        rule = replace(rule, keys=_ruled_keys(reading, table, constants))
    for constant in constants:
        if is_rule(constant.current) and not (rule and constant.key in rule.keys):
            raise InputError(
                f"{reading.where(f'constants.{constant.key}')}: its source has a rule, "
                f"{constant.current}; give the space a [rule] that takes it, or give it one value "
                "again with `tuner set`"
            )
    return rule, tuple(constants), tuple(workloads)


def _with_expression(constant: Constant, table: ConstantTable, expression: str) -> Constant:
    twins = (
        replace(twin, site=twin.site._replace(expression=own.expression or expression))
        for twin, own in zip(constant.twins, table.twins or (), strict=True)
    )
    site = constant.site and constant.site._replace(expression=expression)
    return replace(constant, site=site, twins=tuple(twins))


def _ruled_keys(
    reading: Reading, table: SpaceFile, constants: Sequence[Constant]
) -> tuple[str, ...]:
    """A refusal is an error if the space names that constant, or if none is left."""
    assert table.rule is not None
    named = table.rule.constants
    for key in named or ():
        if key not in table.constants:
            cause = unknown("constant", key, table.constants)
            raise InputError(f"{reading.where('rule.constants')}: {cause}")
    varying = [c for c in constants if len(c.values) > 1 or is_rule(c.current)] or constants
    wanted = [constant for constant in constants if constant.key in named] if named else varying
    refused = {c.key: why for c in wanted if (why := _refusal(c, table))}
    for key, cause in refused.items():
        if (
            named
            or len(refused) == len(wanted)
            or any(is_rule(c.current) for c in wanted if c.key == key)
        ):
            raise InputError(f"{reading.where('rule')}: {key} cannot take one: {cause}")
        reading.warn("rule", f"{key} keeps one value for all sizes: {cause}")
    return tuple(constant.key for constant in wanted if constant.key not in refused)


def _refusal(constant: Constant, table: SpaceFile) -> str | None:
    if constant.site is None and table.command:
        return "it has no `file` to write a rule into"
    return None
