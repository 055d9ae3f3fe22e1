"""The planner of an Ascend C operator: plans from its host tiling, and work from its kernel."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Self

from tuner.ascend import launch as profiled
from tuner.errors import InputError, unknown
from tuner.plan.ascendc.builds import Builds, Counted, Launch, ran_out
from tuner.plan.ascendc.defaults import Defaults
from tuner.plan.ascendc.definition import definition_of
from tuner.plan.ascendc.generated.completion import entries_of
from tuner.plan.ascendc.generated.generator import Generator
from tuner.plan.ascendc.platforms import PlatformFields
from tuner.plan.ascendc.records import Call, Count, Definition, HostPlan, Platform
from tuner.plan.ascendc.safety import SafetyCheck, unwritten
from tuner.plan.ascendc.sources import definition_sources
from tuner.plan.ascendc.suites.suite import Suites
from tuner.plan.ascendc.watching import Seen, Watched
from tuner.plan.ascendc.workloads import WorkloadFields
from tuner.plan.cpp.trees import Trees
from tuner.plan.planner import Effort, Job, OpCrash, Planner, Scaling, Tiling, Values, as_failure
from tuner.plan.tiling_bytes import TilingBytes
from tuner.plan.tiling_tests import TilingTests
from tuner.plan.timeout import Timeout
from tuner.records import Failure, Fields, Plans, Workload
from tuner.source import edit, languages


class CompiledPlanner(Planner):
    workload: WorkloadFields
    platform: PlatformFields

    def __init__(self, folder: Path, include: Sequence[Path]) -> None:
        self._trees = trees = Trees(folder, include)
        self._definition = definition_of(trees)
        self._builds, self._home = Builds(trees, self._definition), trees.folder
        self.folder, self.kernel_name = folder, self._definition.type
        self._defaults, self._safety = Defaults(self._definition), SafetyCheck(self._builds)
        self.workload = WorkloadFields(self._definition)
        self.platform = PlatformFields(self._definition)
        self.chips = self.platform.chips
        self.sources: Mapping[Path, bytes] = {f: trees.read(f) for f in definition_sources(trees)}
        self._timeout: Timeout | None = None
        self.generator = Generator(self._home, self._definition, self._builds, self.tiling_tests)
        self._last: tuple[Sequence[Workload], list[Call] | Failure] = ((), [])

    def tiling_files(self, workloads: Sequence[Workload]) -> Sequence[Path]:
        platforms = {*map(self._platform_of, workloads)} or {self.platform.record(None, {})}
        files: dict[Path, bytes] = {}
        for platform in platforms:
            files |= {**self._builds.host(platform).files, **self._builds.kernel(platform).files}
        files = {file: files[file] for file in sorted(files) if languages.is_cpp(file)}
        self.sources = {**self.sources, **files}
        return [*files]

    @property
    def effort(self) -> Effort:
        return self._builds.effort

    @property
    def files_read(self) -> Mapping[Path, bytes]:
        return {**self._builds.files, **self.sources}

    def host_files(self, soc: str) -> Mapping[Path, bytes]:
        return self._builds.host(self.platform.record(soc, {})).files

    def kernel_files(self, soc: str) -> Mapping[Path, bytes]:
        return self._builds.kernel(self.platform.record(soc, {})).files

    def file_of(self, name: str, workloads: Sequence[Workload]) -> Path:
        files = self.tiling_files(workloads)
        platforms = {*map(self._platform_of, workloads)}
        hosts = {file for each in platforms for file in self._builds.host(each).files}
        ranks = {
            file: (not file.is_relative_to(self._home), file not in hosts)
            for file in files
            if name.encode() in self.sources[file] and name in self._names_in(file)
        }
        if not ranks:
            own = (file for file in files if file.is_relative_to(self._home))
            known = [name for file in own for name, has in self._names_in(file).items() if has]
            raise InputError(f"{self.folder}: {unknown('constant', name, known)}")
        first, *others = (file for file, rank in ranks.items() if rank == min(ranks.values()))
        if others:
            raise InputError(f"{name} is defined in {first} and in {others[0]}; pick with `file`")
        return first

    def plans(self, values: Values, workloads: Sequence[Workload]) -> Plans | Failure:
        timeout = self._timeout or Timeout()
        seconds, started = timeout.next(), time.monotonic()
        [plans] = self._safe_plans([values], workloads, seconds)
        if isinstance(plans, Failure) and ran_out(plans):
            timeout.failed(started, plans)
        else:
            timeout.returned(started)
        return plans

    def plan_batch(
        self, batch: Sequence[Values], workloads: Sequence[Workload]
    ) -> Sequence[Plans | Failure] | None:
        if not (self._timeout and self._timeout.allows_batches):
            return None
        self._timeout.next()
        started = time.monotonic()
        plans = self._safe_plans(batch, workloads, self._timeout.batch_seconds)
        self._timeout.returned(started)
        self._timeout.allows_batches = not any(map(ran_out, plans))  # a slow one may be the best
        return plans if self._timeout.allows_batches else None

    def tiling_batch(
        self, jobs: Sequence[Job], work: bool, safety: bool
    ) -> list[list[Tiling | Failure]]:
        calls = [(values, [*map(self._call_of, own)]) for values, own in jobs]
        valid = [(values, [c for c in own if isinstance(c, Call)]) for values, own in calls]
        planned = self._builds.plans(valid, Timeout().seconds)
        outcomes = [
            Launch(values, call, plan) if isinstance(plan, HostPlan) else plan
            for (values, own), plans in zip(valid, planned, strict=True)
            for call, plan in zip(own, plans, strict=True)
        ]
        launches = [outcome for outcome in outcomes if isinstance(outcome, Launch)]
        counts = iter(self._safety.counts(launches, Timeout().seconds) if work or safety else ())
        waiting = iter(outcomes)

        def tiling(workload: Workload, call: Call | Failure) -> Tiling | Failure:
            if isinstance(launch := next(waiting) if isinstance(call, Call) else call, Failure):
                return launch
            return self._tiling(launch, workload.fields, next(counts, None), work)

        return [[*map(tiling, job[1], own)] for job, (_, own) in zip(jobs, calls, strict=True)]

    def host_plans(
        self, batch: Sequence[Values], workloads: Sequence[Workload], seconds: float
    ) -> list[list[HostPlan | Failure]]:
        """Far quicker than `tiling_batch`, as it reads no fields. Each workload must be valid."""
        if isinstance(calls := self._calls_of(workloads), Failure):
            raise InputError(f"{self.folder}: {calls.cause}")
        return self._builds.plans([(values, calls) for values in batch], seconds)

    def watched(
        self, watched: Watched, workloads: Sequence[Workload]
    ) -> Iterator[tuple[Sequence[Workload], Seen]]:
        """For each family of chips, its valid workloads, and what they gave at those places."""
        families = defaultdict(list)
        for workload in workloads:
            if isinstance(call := self._call_of(workload), Call):
                families[self._builds.host(call.platform)].append((workload, call))
        for host, own in families.items():
            yield [w for w, _ in own], host.watched(watched, [call for _, call in own])

    @property
    def required_inputs(self) -> int:
        kinds = ([each.kind for each in own.inputs] for own in self._definition.configs.values())
        return min(len([*takewhile("required".__eq__, own)]) for own in kinds)

    @property
    def definition(self) -> Definition:
        return self._definition

    def inferred_call(self, workload: Workload) -> Call:
        """With the outputs that the operator infers, wherever the source's values give a plan."""
        call = self._defaults.call(workload.fields, self._platform_of(workload))
        [[plan]] = self._builds.plans([({}, [call])], Timeout().seconds)
        return call._replace(outputs=plan.outputs) if isinstance(plan, HostPlan) else call

    def workload_of(self, launch: profiled.Launch) -> Fields | None:
        config = next(iter(self._definition.configs.values()))
        return {"inputs": entries_of(launch.inputs, config.inputs)}

    def with_timeout(self, workloads: Sequence[Workload], deadline: float = math.inf) -> Self:
        if isinstance(plans := self.plans({}, workloads), Failure) and ran_out(plans):
            raise OpCrash(plans.at(self.folder))
        timed = copy.copy(self)
        timed._timeout = Timeout(deadline=deadline)
        return timed

    def serves(self, fields: Fields, soc: str) -> bool:
        call = self._call_of(Workload("", fields, soc, {}))
        return isinstance(call, Call) or call.kind != "refused"

    def generated_workloads(self, soc: str | None, platform: Fields) -> Sequence[Fields]:
        return self.generator.generated(soc, platform)

    def scalings(self, workload: Workload) -> Sequence[Scaling]:
        """A tiling may take shapes that its kernel overruns, even under the current plan."""
        return self.generator.scalings(workload)

    def in_other_dtypes(self, workload: Workload) -> Sequence[Fields]:
        return self.generator.in_other_dtypes(workload)

    def tiling_bytes(self, values: Values, workload: Workload, plan: Fields) -> TilingBytes | None:
        if isinstance(call := self._call_of(workload), Failure):
            return None
        return self._builds.host(call.platform).tiling_bytes(values, call, Timeout().seconds)

    def kernel_reads(self, values: Values, workload: Workload) -> bool:
        call = self._call_of(workload)
        return isinstance(call, Call) and bool(self._builds.kernel_values(values, call))

    def valid_workloads(self, soc: str, seeds: Sequence[Fields] = ()) -> list[Fields]:
        """Some hundreds that the tiling takes, in order of size. No kernel is built."""
        return self.generator.pool(soc, seeds)

    def chosen_workloads(
        self, socs: Sequence[str], pool: Sequence[Fields], first: Sequence[Fields] = ()
    ) -> list[Fields]:
        """Those of `first` that are usable, and about twenty in all, some with `holdout`.

        Each is planned and not unsafe on all `socs`. If any is counted, all are.
        """
        return self.generator.chosen(socs, pool, first)

    def tiling_tests(self, workloads: Sequence[Workload]) -> Sequence[TilingTests]:
        """With no workloads, for every family of chips that the operator is registered for."""
        every = [self.platform.record(soc, {}) for soc in self.socs]
        suites = Suites(self._trees, self._definition, every, self._builds.host).by_family
        platforms = [*map(self._platform_of, workloads)] or every
        return [suites[family] for family in dict.fromkeys(each.family for each in platforms)]

    def shown(self, fields: Fields) -> Fields:
        return self.workload.shown(fields)

    def _safe_plans(
        self, batch: Sequence[Values], workloads: Sequence[Workload], seconds: float
    ) -> list[Plans | Failure]:
        if isinstance(calls := self._calls_of(workloads), Failure):
            return [calls] * len(batch)
        planned = self._builds.plans([(values, calls) for values in batch], seconds)
        self._safety.count_current(calls)
        failures: dict[int, Failure] = {}
        keys: list[list[tuple[object, ...]]] = [[] for _ in batch]
        # A workload at a time, so that a candidate is counted only up to its first fault.
        for index, (workload, call) in enumerate(zip(workloads, calls, strict=True)):
            launches, faults = {}, {}
            for number in (number for number in range(len(batch)) if number not in failures):
                if isinstance(plan := planned[number][index], Failure):
                    faults[number] = plan
                else:
                    launches[number] = Launch(batch[number], call, plan)
            counts = self._safety.counts([*launches.values()], seconds)
            for (number, launch), count in zip(launches.items(), counts, strict=True):
                if isinstance(count, Failure):
                    faults[number] = count
                elif cause := self._safety.unsafe(call, count):
                    faults[number] = Failure("unsafe", cause)
                own = self._builds.kernel_values(launch.values, call).items()
                keys[number].append((*launch.plan[:4], launch.plan.settings, *own))
            for number, fault in faults.items():
                failures[number] = fault.at(workload.label)
        return [failures.get(number) or tuple(key) for number, key in enumerate(keys)]

    def _tiling(
        self, launch: Launch, inputs: Fields, count: Counted | None, work: bool
    ) -> Tiling | Failure:
        values, call, plan = launch
        own = {
            "block_dim": plan.block_dim,
            "tiling_key": plan.tiling_key,
            "workspace_bytes": plan.workspace_bytes,
            "tiling_data": plan.tiling_data,
            **dict(plan.settings),
        }
        fields = own | dict(self._builds.host(call.platform).fields(plan, values)) | own
        if isinstance(count, Failure):
            if count.kind == "build":
                return count
            return Tiling(fields, inputs, count.cause, None)
        if not isinstance(count, Count):
            return Tiling(fields, inputs, None, None, count and count.cause)
        cause, done = self._safety.unsafe(call, count), count.work if work else None
        warning = unwritten(count, self._definition.configs[call.platform.chip], plan)
        if warning and not (count.written or cause):  # as when no branch is for its tiling key
            return Tiling(fields, inputs, None, None, "its kernel writes nothing under this plan")
        return Tiling(fields, inputs, cause, done, None, count.queue_depths, warning)

    def _calls_of(self, workloads: Sequence[Workload]) -> list[Call] | Failure:
        """A run asks about the same workloads again and again."""
        if workloads is not self._last[0]:
            calls = [*map(self._call_of, workloads)]
            failures = (
                call.at(workload.label)
                for workload, call in zip(workloads, calls, strict=True)
                if isinstance(call, Failure)
            )
            self._last = workloads, next(failures, [c for c in calls if isinstance(c, Call)])
        return self._last[1]

    def _call_of(self, workload: Workload) -> Call | Failure:
        try:
            return self._defaults.call(workload.fields, self._platform_of(workload))
        except InputError as error:
            return as_failure(error)

    def _platform_of(self, workload: Workload) -> Platform:
        return self.platform.record(workload.soc, workload.platform)

    def _names_in(self, file: Path) -> dict[str, bool]:
        """Each with whether it is a literal."""
        return {d.name: bool(d.literal) for d in edit.definitions(file, self.sources[file])}
