"""Prove by experiment how an Ascend C operator spells a size, wherever it reads a constant."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from math import prod
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.ascendc.watching import Place, Watched
from tuner.plan.cpp import cache
from tuner.plan.planner import Planner
from tuner.records import Site, Workload
from tuner.source.rules.cpp_spellings import Spelling, spellings
from tuner.source.rules.files import Files, trees_of
from tuner.source.rules.parts import Read
from tuner.source.rules.reads import reads_of
from tuner.source.rules.written import without_rules
from tuner.space.rule import RuleOptions

_MIN_SIZES = 3  # above 1, that a read must have seen; any fewer may agree by chance

_Rows = Sequence[tuple[int, Mapping[Spelling, int]]]
"""Each time that a read was reached: the workload's size, and what each spelling held."""
Proved = Mapping[Site, Sequence[str] | str]
"""The expressions that equal the size at every read, the plainest first. Or else why none does."""


def proved(
    op: Planner, sites: Sequence[Site], rule: RuleOptions, listed: Sequence[Workload], files: Files
) -> Proved:
    """On the listed workloads and some hundreds more. It is kept until the code changes."""
    reads = {site: reads_of(site, files) for site in sites}
    if (plain := without_rules(op.sources)) != op.sources:
        files = Files(plain, trees_of(sites[0]))
        reads = {site: _at_lines(reads_of(site, files), own) for site, own in reads.items()}
    watched = _watched(reads, rule, files)
    code = cache.digest({str(file): data for file, data in op.sources.items()})
    inputs = [(each.fields, each.soc, each.platform) for each in listed]

    def make(folder: Path) -> None:
        found = _experiment(op, reads, watched, rule, [*listed, *_varied(op, listed)])
        (folder / "proved.json").write_text(json.dumps([*found.values()]))

    folder = cache.entry((code, sites, watched, rule.by, inputs), make)
    return dict(zip(sites, json.loads((folder / "proved.json").read_text()), strict=True))


def _at_lines(reads: Sequence[Read], as_written: Sequence[Read]) -> list[Read]:
    """Taking a rule out moves the lines, and a message has to name the user's."""
    if len(reads) != len(as_written):  # the rule has joined some
        return [*reads]
    return [read._replace(line=own.line) for read, own in zip(reads, as_written, strict=True)]


def _watched(reads: Mapping[Site, Sequence[Read]], rule: RuleOptions, files: Files) -> Watched:
    return {
        _place(site, read): spellings(read, files.read(read.file), rule.inputs)
        for site, own in reads.items()
        for read in own
    }


def _place(site: Site, read: Read) -> Place:
    return Place(read.file, read.start, site.name)


def _varied(op: Planner, listed: Sequence[Workload]) -> Iterator[Workload]:
    """Of other ranks and dtypes too, since a list may not tell rows from elements."""
    groups = defaultdict(list)
    for each in listed:
        own = op.op_of(each.fields)
        assert isinstance(own, CompiledPlanner)
        groups[own, own.platform.record(each.soc, each.platform).chip].append(each)
    for (own, _), (first, *others) in groups.items():
        marks = {name: v for name, v in first.fields.items() if name not in own.workload.names}
        with suppress(InputError):
            seeds = [each.fields for each in (first, *others)]
            pool = own.valid_workloads(first.soc or own.socs[0], seeds)
            yield from (replace(first, fields={**fields, **marks}) for fields in pool)


def _experiment(
    op: Planner,
    reads: Mapping[Site, Sequence[Read]],
    watched: Watched,
    rule: RuleOptions,
    workloads: Iterable[Workload],
) -> Proved:
    groups = defaultdict(list)
    for workload in workloads:
        with suppress(InputError):  # as for `shape[1]` of a vector
            groups[op.op_of(workload.fields)].append(rule.sized(workload))
    rows: dict[Place, list[tuple[int, Mapping[Spelling, int]]]] = {}
    for own, sized in groups.items():
        assert isinstance(own, CompiledPlanner)
        for asked, seen in own.watched(watched, sized):
            for place, found in seen.items():
                rows.setdefault(place, []).extend((int(asked[n].size or 0), f) for n, f in found)
    return {site: _equal_at_all(site, own, watched, rows, rule.by) for site, own in reads.items()}


def _equal_at_all(
    site: Site, reads: Sequence[Read], watched: Watched, rows: Mapping[Place, _Rows], by: str
) -> Sequence[str] | str:
    """A read that too few inputs reach, as in a message, goes by the others in its function."""

    def none_at(read: Read, cause: str) -> str:
        return (
            f"{read.file}:{read.line}: {site.name} can have no rule: no expression for `{by}` "
            f"was found, as {cause}; if you know one, give it as `expression`"
        )

    if not reads:
        return f"{site.file}: {site.name} can have no rule: nothing reads it"
    if unbuilt := next((read for read in reads if _place(site, read) not in rows), None):
        return none_at(unbuilt, "the tiling does not build this, or not with a variable")
    seen = [(read, rows[_place(site, read)]) for read in reads]
    sure = {
        (read.file, read.function)
        for read, own in seen
        if len({size for size, _ in own if size > 1}) >= _MIN_SIZES
    }
    if not sure:
        return none_at(reads[0], "too few inputs reach this")
    plain = watched[_place(site, reads[0])]
    left = [(each,) for each in plain] + [*combinations(_factors(plain, seen), 2)]
    for read, own in seen:
        there, is_sure = {*watched[_place(site, read)]}, (read.file, read.function) in sure
        left = [each for each in left if there.issuperset(each) and all(map(_equals(each), own))]
        if not left:
            return none_at(read, "nothing in scope at every read always holds it here")
        if not (left := [each for each in left if is_sure or each[0].asks_context]):
            return none_at(read, "too few inputs reach this")
    return [*map(_text, left)]


def _factors(found: Sequence[Spelling], seen: Sequence[tuple[Read, _Rows]]) -> list[Spelling]:
    """As rows and columns are."""
    rows = [(size, values) for _, own in seen for size, values in own if size]
    return [
        each
        for each in found
        if not each.asks_context
        and all((value := values.get(each, 0)) > 0 and not size % value for size, values in rows)
        and any(values[each] > 1 for _, values in rows)
    ]


def _equals(factors: Sequence[Spelling]) -> Callable[[tuple[int, Mapping[Spelling, int]]], bool]:
    def holds(row: tuple[int, Mapping[Spelling, int]]) -> bool:
        numbers = [row[1].get(each, -1) for each in factors]
        return min(numbers) >= 0 and prod(numbers) == row[0]

    return holds


def _text(factors: Sequence[Spelling]) -> str:
    first, *others = (each.text for each in factors)
    if others and not any(each.is_wide for each in factors):
        first = f"static_cast<int64_t>({first})"
    return " * ".join([first, *others])
