"""Read `[rule]`: size the workloads, and find the constants whose source can take a rule."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.piecewise import is_rule
from tuner.plan.load import is_compiled
from tuner.records import Fields, Site, Workload
from tuner.source.rules.files import top_of
from tuner.source.rules.reads import refusal
from tuner.space.reading import Reading
from tuner.space.rule import RuleOptions
from tuner.space.schema import ConstantTable, SpaceFile
from tuner.space.space import Constant


class _Refusal(NamedTuple):
    constant: Constant
    cause: str
    in_twin: bool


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
        trees = _trees(reading, table)
        constants = [_with_trees(constant, trees) for constant in constants]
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


def _trees(reading: Reading, table: SpaceFile) -> list[Path]:
    """Those that are built together, so that one's header may be read in another."""
    spelt = (table.op, *table.include, table.command and table.command.source)
    op, *others = (
        reading.path(text).resolve() if text and not reading.unset_variable(text) else None
        for text in spelt
    )
    own = top_of(op / "op_host") if op and is_compiled(op) else None
    beside = reading.file.parent.resolve() if table.command and not table.command.source else None
    return [tree for tree in (own, beside, *others) if tree and tree.is_dir()]


def _with_trees(constant: Constant, trees: Sequence[Path]) -> Constant:
    def placed(site: Site) -> Site:
        is_inside = any(map(site.file.resolve().is_relative_to, trees))
        return site._replace(trees=(top_of(site.file), *trees)) if is_inside else site

    twins = tuple(replace(twin, site=placed(twin.site)) for twin in constant.twins)
    return replace(constant, site=constant.site and placed(constant.site), twins=twins)


def _ruled_keys(
    reading: Reading, table: SpaceFile, constants: Sequence[Constant]
) -> tuple[str, ...]:
    assert table.rule is not None
    named = table.rule.constants or []
    for key in named:
        if key not in table.constants:
            cause = unknown("constant", key, table.constants)
            raise InputError(f"{reading.where('rule.constants')}: {cause}")
    varying = [c for c in constants if len(c.values) > 1 or is_rule(c.current)] or constants
    wanted = [constant for constant in constants if constant.key in named] or varying
    refused = [found for c in wanted if (found := _refusal(c, wanted, table))]
    # A twin comes and goes with its variable, and must not stop the space from loading.
    is_useless = sum(not each.in_twin for each in refused) == len(wanted)
    for constant, cause, in_twin in refused:
        if is_useless or named or (is_rule(constant.current) and not in_twin):
            raise InputError(f"{reading.where('rule')}: {cause}")
        reading.warn("rule", cause)
    left_out = {each.constant.key for each in refused if not is_rule(each.constant.current)}
    return tuple(constant.key for constant in wanted if constant.key not in left_out)


def _refusal(constant: Constant, wanted: Sequence[Constant], table: SpaceFile) -> _Refusal | None:
    assert table.rule is not None
    if constant.site is None:
        cause = f"{constant.key} can have no rule, as it has no `file` to write one into"
        return _Refusal(constant, cause, in_twin=False) if table.command else None
    others = {site.name for c in wanted if c is not constant for site in c.writable_sites}
    for site in constant.writable_sites:
        is_twin = site is not constant.site
        if found := refusal(site, table.rule.pieces, others, is_twin):
            return _Refusal(constant, found, is_twin)
    return None
