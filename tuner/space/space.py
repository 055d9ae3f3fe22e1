"""A space, once it has been read and checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, prod
from pathlib import Path
from typing import Self

from tuner.errors import InputError
from tuner.piecewise import each_value, is_rule, thresholds, value_at
from tuner.plan.planner import Planner, Tiling, require
from tuner.records import Candidate, Failure, Fields, Metric, Plans, Site, Workload
from tuner.source.outline import digest
from tuner.space.constraints import Constraint, refuse_too_many
from tuner.space.domain import Domain
from tuner.space.rule import RuleOptions
from tuner.space.schema import CommandTable, NpuTable
from tuner.space.tree import Tree
from tuner.space.workloads import size_in
from tuner.values import Value, Values, values_text


@dataclass(frozen=True)
class Twin:
    label: str  # as the space spells it, so it is the same on every machine
    site: Site  # while its variable is unset, the path still starts with that
    value: Value | None  # None if it is skipped, or in neither C++ nor Python


@dataclass(frozen=True)
class Constant:
    key: str
    domain: Domain
    current: Value
    name: str
    site: Site | None  # None if it has no source
    twins: tuple[Twin, ...] = ()
    current_given: bool = True  # if not, `current` is a placeholder until a replay table gives it
    unwritable: str | None = None  # why its C++ has to stay as it is: a pin, or a bare literal
    rebuild: bool = True
    lagging: bool = False  # whether its own file differs from all its sites in the built tree

    @property
    def values(self) -> Sequence[Value]:
        return self.domain.values

    @property
    def current_values(self) -> list[Value]:
        """Several, if its source has a rule."""
        return each_value(self.current)

    @property
    def writable_sites(self) -> list[Site]:
        twins = (twin.site for twin in self.twins if twin.value is not None)
        return [self.site, *twins] if self.site else []

    @property
    def labelled_sites(self) -> dict[str, Site]:
        """The writable sites, under labels that are the same on every machine."""
        twins = {twin.label: twin.site for twin in self.twins if twin.value is not None}
        return {self.key: self.site, **twins} if self.site else {}


@dataclass(frozen=True)
class Space:
    name: str
    file: Path
    text: str
    op: Planner | None
    backend: str
    replay: str | None  # as the file spells it, since only that back end needs its variable
    use_cache: bool  # the key `memo`: candidates with equal plans share their times
    constants: tuple[Constant, ...]
    constraints: tuple[Constraint, ...]
    workloads: tuple[Workload, ...]  # each of the file's, on each SoC
    defaults: Fields  # the op's, for the fields that a workload leaves out
    min_gain: float
    max_slowdown: float
    warnings: tuple[str, ...]
    command: CommandTable | None = None
    npu: NpuTable | None = None
    tree: Tree | None = None  # once it is fitted to a back end that builds one
    spellings: Mapping[Path, str] = field(default_factory=dict)  # of its paths, as in its file
    lists_socs: bool = True  # if not, those of its workloads are its op's
    absent_socs: tuple[str, ...] = ()  # those that it lists, and that no device of the run is
    metrics: tuple[Metric, ...] = ()
    reference: Candidate | None = None  # only while a run holds candidates against it
    lists_workloads: bool = True  # if not, they are the names that a run printed
    unmeasured: tuple[Workload, ...] = ()  # other operators', which its back end cannot launch
    rule: RuleOptions | None = None
    generates_workloads: bool = False  # as with `workloads = "auto"`
    left_out: tuple[Workload, ...] = ()  # those that its launcher could not run

    def __post_init__(self) -> None:
        refuse_too_many(self.constraints)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(constant.key for constant in self.constants)

    @property
    def current(self) -> Candidate:
        """What the source holds, unless that fails and a `reference` has taken its place."""
        return self.reference or tuple(constant.current for constant in self.constants)

    @property
    def has_test(self) -> bool:
        """Whether its back end builds candidates, and has a test to run on them."""
        return bool(self.tree and self.command and self.command.test)

    @property
    def tolerance(self) -> float:
        """By how much the numbers of two checks may differ, as a share of them."""
        return self.command.tolerance if self.command else 0

    @property
    def is_for_kit(self) -> bool:
        """Whether the test kit launches it on an NPU."""
        return bool(self.npu and self.npu.launcher)

    @property
    def combinations(self) -> int:
        """The number of candidates before the constraints."""
        return prod(len(constant.values) for constant in self.constants)

    @property
    def ranges(self) -> str:
        """The constants' ranges, in words for a message."""
        return ", ".join(f"{constant.key} in {constant.domain}" for constant in self.constants)

    @property
    def sites(self) -> list[Site]:
        return [site for constant in self.constants for site in constant.writable_sites]

    @cached_property
    def op_sites(self) -> dict[Site, str]:
        """The literals in the op that a candidate replaces, each with its constant's key."""
        op = self.op
        sites = (
            (site, constant.key) for constant in self.constants for site in constant.writable_sites
        )
        return {own: key for site, key in sites if op and (own := op.own(site))}

    @property
    def twin_values(self) -> dict[str, Value]:
        twins = (twin for constant in self.constants for twin in constant.twins)
        return {twin.label: twin.value for twin in twins if twin.value is not None}

    @property
    def awaits_names(self) -> bool:
        """Whether it lists no workloads, so that those which its output names will all count."""
        unlisted = not any(workload.fields for workload in self.workloads)
        return unlisted and bool(self.command and self.command.names_workloads)

    def with_names(self, names: Iterable[str]) -> Self:
        on_socs = {workload.soc: workload for workload in self.workloads}.values()
        workloads = tuple(
            replace(
                workload,
                label=f"{name} on {workload.soc}" if len(on_socs) > 1 else name,
                fields={"name": name},
                size=size_in(name),
            )
            for name in dict.fromkeys(names)
            for workload in on_socs
        )
        if self.rule:
            try:
                workloads = (*map(self.rule.sized, workloads),)
            except InputError as error:
                raise InputError(f"{self.file}: rule.by: {error}") from None
        return replace(self, workloads=workloads, lists_workloads=False)

    def as_in_run(self, workloads: Iterable[Workload]) -> Self:
        """With the names that a stored run found, if it awaits any."""
        names = [str(w.fields["name"]) for w in workloads if "name" in w.fields]
        return self.with_names(names) if names and self.awaits_names else self

    def without(self, workloads: Iterable[Workload]) -> Self:
        """They may be a stored run's, whose fields have lists for tuples."""
        if not (unwanted := {digest([w.fields, w.soc]) for w in workloads}):
            return self
        gone = tuple(w for w in self.workloads if digest([w.fields, w.soc]) in unwanted)
        kept = tuple(w for w in self.workloads if w not in gone)
        return replace(self, workloads=kept, left_out=self.left_out + gone)

    def named(self, candidate: Candidate) -> dict[str, Value]:
        return dict(zip(self.keys, candidate, strict=True))

    def text_of(self, candidate: Candidate) -> str:
        return values_text(self.named(candidate))

    def candidate(self, values: Values) -> Candidate:
        return tuple(values[key] for key in self.keys)

    def at(self, candidate: Candidate, size: float) -> Candidate:
        """The values that a rule gives this size."""
        return tuple(value_at(value, size) for value in candidate)

    def on(self, candidate: Candidate, workload: Workload) -> Candidate:
        """The values that a workload gets."""
        if not (self.rule and any(map(is_rule, candidate))):
            return candidate
        return self.at(candidate, self.rule.size_of(workload))

    def pieces(self, candidate: Candidate) -> list[Candidate]:
        """The values of each of a rule's pieces, by size. A plain candidate is its only piece."""
        if not (self.rule and any(map(is_rule, candidate))):
            return [candidate]
        return [self.at(candidate, size) for size in (*thresholds(candidate), inf)]

    def allows(self, candidate: Candidate) -> bool:
        pieces = map(self.named, self.pieces(candidate) if self.constraints else ())
        return all(each.holds(values) for values in pieces for each in self.constraints)

    def allows_on(self, candidate: Candidate, workload: Workload) -> bool:
        """For an unlisted workload. What current breaks on the listed ones says nothing of it."""
        platform = self.op.platform.defaults if self.op else {}
        scope = {**platform, **self.defaults, **workload.platform, **workload.fields}
        try:
            values = self.named(self.on(candidate, workload))
            return all(
                replace(each, contexts=({name: scope[name] for name in each.contexts[0]},)).holds(
                    values
                )
                for each in self.workload_constraints
            )
        except (InputError, KeyError):  # it reads what only the listed workloads have
            return True

    @cached_property
    def workload_constraints(self) -> list[Constraint]:
        """Those that read a workload or a platform, and that current meets."""
        pieces = [*map(self.named, self.pieces(self.current))]
        return [c for c in self.constraints if c.contexts[0] and all(map(c.holds, pieces))]

    def plans(self, candidate: Candidate) -> Plans | Failure | None:
        """A candidate's plans, or None with no op. One refused or unsafe plan fails all."""
        if self.op is None:
            return None
        return self._measured(self.op.plans(self.op_values(candidate), self._planned))

    def plan_batch(self, candidates: Sequence[Candidate]) -> Sequence[Plans | Failure] | None:
        """The plans of each, where the op can give them in one call."""
        if self.op is None:
            return None
        batch = self.op.plan_batch([*map(self.op_values, candidates)], self._planned)
        return batch and [*map(self._measured, batch)]

    def tilings(
        self, candidate: Candidate, indices: Sequence[int], work: bool = False
    ) -> list[Tiling | Failure]:
        """A candidate's full plans for the workloads with these indices. Needs an op."""
        assert self.op is not None
        return self.op.tilings(self.op_values(candidate), self.workloads, indices, work)

    def plan_fields(self, candidate: Candidate) -> Sequence[Fields | None]:
        """Each workload's plan, as a run stores it. Raises `InputError` where there is none."""
        if self.op is None:
            return [None] * len(self.workloads)
        return [require(t).fields for t in self.tilings(candidate, range(len(self.workloads)))]

    def current_tilings(self) -> list[tuple[Workload, Tiling]]:
        """Those that the op gives. Needs an op."""
        tilings = self.tilings(self.current, range(len(self.workloads)))
        return [
            (w, t) for w, t in zip(self.workloads, tilings, strict=True) if isinstance(t, Tiling)
        ]

    @cached_property
    def _planned(self) -> tuple[Workload, ...]:
        """A candidate has to be safe on the unmeasured workloads too."""
        return self.workloads + self.unmeasured

    def _measured(self, plans: Plans | Failure) -> Plans | Failure:
        return plans if isinstance(plans, Failure) else plans[: len(self.workloads)]

    def op_values(self, candidate: Candidate) -> dict[Site, Value]:
        values = self.named(candidate)
        return {site: values[key] for site, key in self.op_sites.items()}
