"""The `[rule]` that a discovered space gets: a size, and how each constant's source spells it."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from math import log1p, prod
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.plan.ascendc.defaults import tensors_in
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.records import Site, Workload
from tuner.session.discover.findings import FamilyFindings, SizeFindings
from tuner.session.discover.sharing import JointConstant
from tuner.socs import platform_of
from tuner.source.rules.written import has_rule
from tuner.source.tree import top_of
from tuner.space.rule import RuleOptions
from tuner.space.schema import RuleTable
from tuner.space.spelling import Speller


class Offer(NamedTuple):
    by: str
    keys: Sequence[str]
    expression: str  # the commonest
    others: Mapping[Site, str]  # where it is spelt otherwise

    def lines(self) -> Iterator[str]:
        yield "# These may take their values by size. Delete this table for one value each."
        yield "[rule]"
        for key, value in (("by", self.by), ("expression", self.expression)):
            yield f"{key} = {json.dumps(value, ensure_ascii=False)}"
        yield f"constants = {json.dumps([*self.keys], ensure_ascii=False)}"


def size_findings(
    op: CompiledPlanner, families: Sequence[FamilyFindings], include: Sequence[Path], anew: bool
) -> SizeFindings | None:
    """Unless rules are wanted `anew`, only of the constants whose source holds one."""
    found = [
        each
        for family in families
        for each in family.constants
        if each.is_tunable and family.kernel.isdisjoint(site.file for site in each.sites[1:])
    ]
    sites = dict.fromkeys(site for each in found for site in each.sites if not site.at)
    workloads = [
        Workload("", fields, family.socs[0], platform_of(family.socs[0]))
        for family in families
        for fields in family.workloads
    ]
    wanted = [site for site in sites if anew or has_rule(site)]
    if not (wanted and workloads and (by := _size(workloads, op.required_inputs))):
        return None
    rule = RuleOptions(
        by, RuleTable(by=by).pieces, op.workload.defaults, inputs=op.required_inputs
    )
    placed = {site._replace(trees=(top_of(site.file), *include)): site for site in wanted}
    try:
        if len({*map(rule.size_of, workloads)}) == 1:
            return None
    except InputError:
        return None
    op.tiling_files(workloads)  # so that its `sources` have them
    speller = Speller(op, rule, workloads, {site.name for site in sites})
    spelt = speller.found(dict.fromkeys(placed, True), doubts_held=True)
    return SizeFindings(by, {placed[s]: e.expression for s, e in spelt.items() if not e.refusal})


def offer_for(
    op: Path,
    constants: Mapping[str, JointConstant],
    sizes: SizeFindings | None,
    users_of: Callable[[Path], Collection[Path]],
) -> Offer | None:
    """One operator's size says nothing of another's, so what they share gets no rule."""
    if not sizes or any(each.folders != [op] for each in constants.values()):
        return None
    texts = [site.at for each in constants.values() for site in each.sites if site.at]
    words = {word for text in texts for word in re.findall(r"\w+", text)}

    def fits(site: Site) -> bool:
        """A rule would change the text by which a literal beside its read is found."""
        is_own = {*users_of(site.file)} <= {op} and site.name not in words
        return site in sizes.expressions and (is_own or has_rule(site))

    own = {
        key: each
        for key, each in constants.items()
        if all(map(fits, each.sites)) and sizes.expressions[each.sites[0]]
    }
    spelt = {s: e for each in own.values() for s in each.sites if (e := sizes.expressions[s])}
    if not (every := [*spelt.values()]):
        return None
    usual = max(every, key=every.count)
    others = {
        site: spelt[site]
        for first, *twins in (each.sites for each in own.values())
        for site, implied in ((first, usual), *((twin, spelt[first]) for twin in twins))
        if spelt.get(site, implied) != implied
    }
    return Offer(sizes.by, [*own], usual, others)


def _size(workloads: Sequence[Workload], required: int) -> str | None:
    """The elements of the input that is usually the largest, if that is always one tensor."""
    totals: dict[int, float] = {}
    for entries in filter(None, (each.fields.get("inputs") for each in workloads)):
        for index, entry in enumerate(entries):
            elements = sum(prod(tensor["shape"]) for tensor in tensors_in(entry))
            totals[index] = totals.get(index, 0) + log1p(elements)
    if (largest := max(totals, key=totals.__getitem__, default=0)) >= required:
        return None
    return f"prod(inputs[{largest}]['shape'])" if largest else "prod(shape)"
