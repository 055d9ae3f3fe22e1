"""Read `[rule]`: size the workloads, and find the constants whose source can take a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.piecewise import is_rule
from tuner.plan.load import is_compiled
from tuner.plan.planner import Planner
from tuner.records import Fields, Site, Workload
from tuner.source.tree import top_of
from tuner.space.reading import Reading
from tuner.space.rule import BY_NAME, RuleOptions
from tuner.space.schema import ConstantTable, RuleTable, SpaceFile
from tuner.space.space import Constant
from tuner.space.spelling import Speller, Spelt


class Refusal(NamedTuple):
    constant: Constant
    cause: str
    in_twin: bool


def read_rule(
    reading: Reading,
    table: SpaceFile,
    op: Planner | None,
    constants: Sequence[Constant],
    workloads: Sequence[Workload],
    defaults: Fields,
) -> tuple[RuleOptions | None, tuple[Constant, ...], tuple[Workload, ...]]:
    """With the constants' sites given their expressions, and the workloads their sizes."""
    rule = None
    if given := table.rule:
        rule = RuleOptions(
            given.by, given.pieces, defaults, inputs=op.required_inputs if op else 0
        )
        with reading.at("rule.by"):
            if own := [name for name in rule.names if name in table.constants]:
                raise InputError(f"it reads the constant {own[0]}, and a size is a workload's")
            if table.workloads or not (table.command and table.command.names_workloads):
                workloads = [*map(rule.sized, workloads)]
                if len({workload.size for workload in workloads if not workload.holdout}) == 1:
                    reading.warn("rule.by", "all workloads that are searched have one size")
            elif given.by != BY_NAME:
                raise InputError(f'the workloads have only their names, so give "{BY_NAME}"')
        constants = with_given(reading, table, constants, given.expression)
        wanted = _wanted(reading, given, constants)
        with reading.at("rule"):
            spelt = spelt_for(wanted, Speller(op, rule, workloads, names_of(wanted)))
        refused = refusals(wanted, spelt, bool(table.command))
        rule = replace(rule, keys=_ruled_keys(reading, given, wanted, refused))
        constants = [_with_found(constant, spelt, given.by) for constant in constants]
    for constant in constants:
        if is_rule(constant.current) and not (rule and constant.key in rule.keys):
            raise InputError(
                f"{reading.where(f'constants.{constant.key}')}: its source has a rule, "
                f"{constant.current}; give the space a [rule] that takes it, or give it one value "
                "again with `tuner set`"
            )
    return rule, tuple(constants), tuple(workloads)


def with_given(
    reading: Reading, table: SpaceFile, constants: Sequence[Constant], expression: str | None
) -> list[Constant]:
    """With their trees, and the expressions that the space gives them, or else this one."""
    trees = _trees(reading, table)
    return [
        _with_trees(_with_expression(each, table.constants[each.key], expression), trees)
        for each in constants
    ]


def varying(constants: Sequence[Constant]) -> Sequence[Constant]:
    return [c for c in constants if len(c.values) > 1 or is_rule(c.current)] or constants


def names_of(constants: Sequence[Constant]) -> set[str]:
    return {site.name for constant in constants for site in constant.writable_sites}


def spelt_for(
    constants: Sequence[Constant], speller: Speller, may_guess: bool = False
) -> dict[Site, Spelt]:
    """For each of their sites. Those with no expression yet get one found."""
    sites = {site: site is not c.site for c in constants for site in c.writable_sites}
    found = speller.found({s: own for s, own in sites.items() if not s.expression}, may_guess)
    given = (site for site in sites if site.expression)
    return found | {s: Spelt(s.expression, speller.refusal(s, sites[s])) for s in given}


def refusals(
    constants: Sequence[Constant], spelt: Mapping[Site, Spelt], has_command: bool
) -> list[Refusal]:
    found = []
    for each in constants:
        if each.site is None and has_command:
            cause = f"{each.key} can have no rule, as it has no `file` to write one into"
            found.append(Refusal(each, cause, in_twin=False))
        causes = ((site, spelt[site].refusal) for site in each.writable_sites)
        found += [Refusal(each, cause, s is not each.site) for s, cause in causes if cause][:1]
    return found


def _with_expression(constant: Constant, table: ConstantTable, usual: str | None) -> Constant:
    expression = table.expression or usual
    twins = (
        replace(twin, site=twin.site._replace(expression=own.expression or expression))
        for twin, own in zip(constant.twins, table.twins or (), strict=True)
    )
    site = constant.site and constant.site._replace(expression=expression)
    return replace(constant, site=site, twins=tuple(twins))


def _with_found(constant: Constant, spelt: Mapping[Site, Spelt], by: str) -> Constant:
    def filled(site: Site) -> Site:
        found = spelt.get(site, Spelt()).expression
        return site._replace(expression=site.expression or found or by)

    twins = tuple(replace(twin, site=filled(twin.site)) for twin in constant.twins)
    return replace(constant, site=constant.site and filled(constant.site), twins=twins)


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


def _wanted(
    reading: Reading, table: RuleTable, constants: Sequence[Constant]
) -> Sequence[Constant]:
    """Taking a constant out of a discovered space need not stop it from loading."""
    keys, named = [each.key for each in constants], table.constants or []
    wanted = [constant for constant in constants if constant.key in named]
    for cause in (unknown("constant", key, keys) for key in named if key not in keys):
        if not wanted:
            raise InputError(f"{reading.where('rule.constants')}: {cause}")
        reading.warn("rule.constants", cause)
    return wanted or varying(constants)


def _ruled_keys(
    reading: Reading, table: RuleTable, wanted: Sequence[Constant], refused: Sequence[Refusal]
) -> tuple[str, ...]:
    # A twin comes and goes with its variable, and must not stop the space from loading.
    is_useless = sum(not each.in_twin for each in refused) == len(wanted)
    for constant, cause, in_twin in refused:
        if is_useless or table.constants or (is_rule(constant.current) and not in_twin):
            raise InputError(f"{reading.where('rule')}: {cause}")
        reading.warn("rule", cause)
    left_out = {each.constant.key for each in refused if not is_rule(each.constant.current)}
    return tuple(constant.key for constant in wanted if constant.key not in left_out)
